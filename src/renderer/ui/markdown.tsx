import { memo, useMemo, useState } from 'react'
import { LongText } from './long-text.tsx'
import { parseMarkdown, type ParsedMarkdown } from './markdown-blocks.ts'
import { TokenView } from './markdown-tokens.tsx'
import styles from './markdown.module.css'

function createParser() {
  let last: ParsedMarkdown | undefined
  return (text: string) => (last = parseMarkdown(text, last))
}

/** Markdown from any source, trusted or not. Set `growing` while the text is still arriving. */
export const Markdown = memo(({ text, growing = false }: { text: string; growing?: boolean }) => {
  const [parse] = useState(createParser)
  const { blocks, rest } = useMemo(() => parse(text), [parse, text])
  return (
    <div className={styles.markdown}>
      {blocks.map(({ token }, index) => (
        <TokenView key={index} token={token} growing={growing && index === blocks.length - 1} />
      ))}
      {rest && <LongText text={rest} />}
    </div>
  )
})
