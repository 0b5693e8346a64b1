import { useMemo } from 'react'
import { head } from '../../shared/text.ts'
import { GrowingText } from './growing-text.tsx'
import styles from './long-text.module.css'

const PIECE = 8_000

function piecesOf(text: string): string[] {
  const pieces: string[] = []
  for (let at = 0; at < text.length;) {
    const most = head(text.slice(at), PIECE)
    const isLast = at + most.length === text.length
    const piece = isLast ? most : most.slice(0, most.lastIndexOf('\n') + 1) || most
    pieces.push(piece)
    at += piece.length
  }
  return pieces
}

/** Plain text of any length. Past its start, only the pieces in view are laid out. */
export function LongText({ text }: { text: string }) {
  const pieces = useMemo(() => piecesOf(text), [text])
  return pieces.map((piece, index) => (
    <span key={index} className={styles.piece} data-lazy={index > 0 || undefined} dir="auto">
      <GrowingText text={piece} />
    </span>
  ))
}
