import { Fragment, useMemo, useState, type ReactNode } from 'react'
import { headAndTail, plural } from '../../shared/text.ts'
import { Button } from './button.tsx'
import { pairLines, parseDiff, type DiffLine, type Hunk } from './diff-lines.ts'
import styles from './diff-view.module.css'
import { ColouredLine } from './highlight/coloured-line.tsx'
import { useHighlight } from './highlight/use-highlight.ts'
import { LongText } from './long-text.tsx'

const LINES_AT_ONCE = 500
const MAX_LINE = 10_000
const SIGNS = { add: '+', remove: '−', same: '' }

interface DiffViewProps {
  /** One file's changes, in the unified format. */
  diff: string
  /** Chooses the language. By default it is read from the diff's header. */
  path?: string
  layout?: 'unified' | 'split'
  hunkActions?: (hunkIndex: number) => ReactNode
  /** Makes the line numbers buttons. `extend` is whether Shift was held. */
  onPickLine?: (line: DiffLine, extend: boolean) => void
  isPicked?: (line: DiffLine) => boolean
  afterLine?: (line: DiffLine) => ReactNode
}

export function DiffView(props: DiffViewProps) {
  const { diff, layout = 'unified', hunkActions } = props
  const path = props.path ?? /^\+\+\+ "?([^\t\n\r"]+)/m.exec(diff)?.[1]
  const hunks = useMemo(() => parseDiff(diff), [diff])
  const [limit, setLimit] = useState(LINES_AT_ONCE)
  const hidden = (hunks.at(-1)?.lines.at(-1)?.index ?? 0) + 1 - limit
  return (
    <div className={styles.diff} data-layout={layout}>
      {hunks.length === 0 && (
        <div className={styles.plain}>
          <LongText text={diff.trim() || 'No lines change.'} />
        </div>
      )}
      {hunks.map(
        (hunk, index) =>
          (hunk.lines[0]?.index ?? 0) < limit && (
            <div key={index} className={styles.hunk}>
              <div className={styles.header}>
                <span>{hunk.header}</span>
                {hunkActions?.(index)}
              </div>
              <HunkLines {...props} path={path} hunk={hunk} limit={limit} />
            </div>
          ),
      )}
      {hidden > 0 && (
        <div className={styles.header}>
          <span>{plural(hidden, 'more line')}</span>
          <Button size="small" onClick={() => setLimit(limit * 2)}>
            Show more
          </Button>
        </div>
      )}
    </div>
  )
}

/** Each side is coloured as the file it comes from, so that one cannot confuse the other. */
function useSide(lines: readonly DiffLine[], side: 'before' | 'after', path?: string) {
  const own = lines.filter((line) => line[side] !== null)
  const coloured = useHighlight(own.map((line) => line.text).join('\n'), path).lines
  return (line: DiffLine) => coloured[(line[side] ?? -1) - (own[0]?.[side] ?? 0)]
}

function HunkLines(props: DiffViewProps & { hunk: Hunk; limit: number }) {
  const { hunk, limit, path, layout, afterLine, onPickLine, isPicked } = props
  const lines = hunk.lines.filter((line) => line.index < limit)
  const [old, now] = [useSide(lines, 'before', path), useSide(lines, 'after', path)]

  const cell = (line: DiffLine | null, sides: ('before' | 'after')[]) => {
    if (!line) return <div className={styles.gap} />
    const spans = line.kind === 'remove' ? old(line) : now(line)
    const numbers = sides.map((side) => <span key={side} data-text={line[side]} />)
    const name = line.kind === 'remove' ? `removed line ${line.before}` : `line ${line.after}`
    const Text = ({ add: 'ins', remove: 'del', same: 'span' } as const)[line.kind]
    return (
      <div
        className={styles.line}
        data-kind={line.kind}
        data-picked={isPicked?.(line) || undefined}
      >
        {onPickLine ? (
          <button
            type="button"
            className={styles.numbers}
            aria-label={`Comment on ${name}`}
            onClick={(event) => onPickLine(line, event.shiftKey)}
          >
            {numbers}
          </button>
        ) : (
          <span className={styles.numbers}>{numbers}</span>
        )}
        <span className={styles.sign} data-text={SIGNS[line.kind]} aria-hidden />
        <Text className={styles.text} data-unterminated={line.unterminated}>
          {spans ? <ColouredLine line={spans} /> : headAndTail(line.text, MAX_LINE)}
        </Text>
      </div>
    )
  }

  if (layout !== 'split') {
    return lines.map((line) => (
      <Fragment key={line.index}>
        {cell(line, ['before', 'after'])}
        {afterLine?.(line)}
      </Fragment>
    ))
  }
  return pairLines(lines).map(([left, right]) => (
    <Fragment key={(left ?? right)?.index}>
      <div className={styles.pair}>
        {cell(left, ['before'])}
        {cell(right, ['after'])}
      </div>
      {left && afterLine?.(left)}
      {right && right !== left && afterLine?.(right)}
    </Fragment>
  ))
}
