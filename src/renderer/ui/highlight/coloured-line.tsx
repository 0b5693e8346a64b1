import { memo } from 'react'
import './syntax.css'
import type { Line } from './tokenize.ts'

export const ColouredLine = memo(({ line, end }: { line: Line; end?: string }) => (
  <>
    {line.map(([text, color], index) =>
      color ? (
        <span key={index} style={{ color }}>
          {text}
        </span>
      ) : (
        text
      ),
    )}
    {end}
  </>
))
