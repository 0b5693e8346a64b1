import { useLayoutEffect, useRef, useState } from 'react'

/** Text that is extended in place. React would replace it, which drops a selection inside it. */
export function GrowingText({ text }: { text: string }) {
  const [first] = useState(text)
  const span = useRef<HTMLSpanElement>(null)
  useLayoutEffect(() => {
    if (!span.current) return
    const node = span.current.firstChild
    if (!(node instanceof Text)) span.current.textContent = text
    else if (node.data !== text) rewriteEnd(node, text)
  }, [text])
  return <span ref={span}>{first}</span>
}

function rewriteEnd(node: Text, text: string): void {
  const { data } = node
  let same = 0
  while (same < data.length && data[same] === text[same]) same++
  node.replaceData(same, data.length - same, text.slice(same))
}
