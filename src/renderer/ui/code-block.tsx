import { memo } from 'react'
import styles from './code-block.module.css'
import { CopyButton } from './copy-button.tsx'
import { ColouredLine } from './highlight/coloured-line.tsx'
import { useHighlight } from './highlight/use-highlight.ts'
import { LongText } from './long-text.tsx'

interface CodeBlockProps {
  code: string
  /** A fence's tag or a file's path. */
  language?: string
  /** Whether the code is still arriving. */
  growing?: boolean
}

/** Long lines wrap: nothing that is about to be approved can hide past the edge. */
export const CodeBlock = memo(({ code, language, growing }: CodeBlockProps) => {
  const { lines, text } = useHighlight(code, language, growing)
  return (
    <div className={styles.block}>
      <div className={styles.copy}>
        <CopyButton text={() => code} />
      </div>
      <pre>
        <code>
          {lines.map((line, index) => (
            <ColouredLine key={index} line={line} end={'\n'} />
          ))}
          <LongText text={code.slice(text.length)} />
        </code>
      </pre>
    </div>
  )
})
