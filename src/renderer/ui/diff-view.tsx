import { ChevronsUpDown } from 'lucide-react'
import { Fragment, type MouseEvent, type ReactNode, useMemo, useState } from 'react'
import { headAndTail, plural } from '../../shared/text.ts'
import { Button, IconButton } from './button.tsx'
import {
  type DiffLine,
  firstChangeOf,
  gapsOf,
  type Hunk,
  pairLines,
  parseDiff,
  sectionOf,
} from './diff-lines.ts'
import styles from './diff-view.module.css'
import { changedWords, splitAt, type Stretch } from './diff-words.ts'
import { useFiles, useOpener } from './file-links.tsx'
import { ColouredLine } from './highlight/coloured-line.tsx'
import type { Line } from './highlight/tokenize.ts'
import { useHighlight } from './highlight/use-highlight.ts'
import { LongText } from './long-text.tsx'

const LINES_AT_ONCE = 500
const MAX_LINE = 10_000
const SIGNS = { add: '+', remove: '−', same: '' }

export interface DiffViewProps {
  /** One file's changes, in the unified format. */
  diff: string
  /** Chooses the language. By default it is read from the diff's header. */
  path?: string
  /** Where the file is, for the editor. */
  file?: string
  layout?: 'unified' | 'split'
  /** Offers the lines between the hunks of a file that has `length` lines. */
  context?: { length: number; onExpand: (gap: number) => void }
  hunkActions?: (hunkIndex: number) => ReactNode
  /** What a click on a line number does, in place of opening the line. `extend` is Shift. */
  onPickLine?: (line: DiffLine, extend: boolean) => void
  isPicked?: (line: DiffLine) => boolean
  isCommented?: (line: DiffLine) => boolean
  afterLine?: (line: DiffLine) => ReactNode
}

export function DiffView(props: DiffViewProps) {
  const { diff, file, layout = 'unified', context, hunkActions } = props
  const path = props.path ?? /^\+\+\+ "?([^\t\n\r"]+)/m.exec(diff)?.[1]
  const hunks = useMemo(() => parseDiff(diff), [diff])
  const [limit, setLimit] = useState(LINES_AT_ONCE)
  const hidden = (hunks.at(-1)?.lines.at(-1)?.index ?? 0) + 1 - limit
  const {
    files: [found],
    open,
  } = useFiles(file ? [{ path: file }] : [])
  const opener = useOpener()
  const openAt = found && ((line: number) => open({ ...found, line }))

  const gaps = context
    ? gapsOf(
        hunks.map(({ header }) => header),
        context.length,
      )
    : []
  const expander = (gap: number) =>
    Boolean(gaps[gap]) && (
      <Button
        size="small"
        variant="ghost"
        icon={ChevronsUpDown}
        className={styles.expander}
        aria-label={`Show more of ${plural(gaps[gap] ?? 0, 'unchanged line')}`}
        onClick={() => context?.onExpand(gap)}
      >
        {plural(gaps[gap] ?? 0, 'unchanged line')}
      </Button>
    )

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
                {expander(index)}
                <span>{sectionOf(hunk) || (!gaps[index] && `Line ${firstChangeOf(hunk)}`)}</span>
                {hunkActions?.(index)}
                {openAt && (
                  <IconButton
                    size="small"
                    icon={opener.icon}
                    label={`${opener.verb} line ${firstChangeOf(hunk)} ${opener.where}`}
                    onClick={() => openAt(firstChangeOf(hunk))}
                  />
                )}
              </div>
              <HunkLines {...props} path={path} hunk={hunk} limit={limit} openAt={openAt} />
            </div>
          ),
      )}
      {hidden > 0 ? (
        <div className={styles.header}>
          <span>{plural(hidden, 'more line')}</span>
          <Button size="small" onClick={() => setLimit(limit * 2)}>
            Show more
          </Button>
        </div>
      ) : (
        Boolean(gaps[hunks.length]) && <div className={styles.header}>{expander(hunks.length)}</div>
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

interface HunkProps extends DiffViewProps {
  hunk: Hunk
  limit: number
  openAt: ((line: number) => void) | undefined
}

function HunkLines(props: HunkProps) {
  const { hunk, limit, path, layout, afterLine, onPickLine, isPicked, isCommented, openAt } = props
  const lines = useMemo(() => hunk.lines.filter((line) => line.index < limit), [hunk, limit])
  const words = useMemo(() => changedWords(lines), [lines])
  const [old, now] = [useSide(lines, 'before', path), useSide(lines, 'after', path)]
  const { verb } = useOpener()

  function click(line: DiffLine, { shiftKey, ctrlKey, metaKey }: MouseEvent): void {
    if (onPickLine && !ctrlKey && !metaKey) return onPickLine(line, shiftKey)
    // A removed line opens at what follows it.
    const present = lines.find(({ index, after }) => index >= line.index && after !== null)
    openAt?.(present?.after ?? firstChangeOf(hunk))
  }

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
        data-commented={isCommented?.(line) || undefined}
      >
        {onPickLine || openAt ? (
          <button
            type="button"
            className={styles.numbers}
            aria-label={`${onPickLine ? 'Comment on' : verb} ${name}`}
            // The keyboard opens a hunk from its header, without a stop at each line.
            tabIndex={onPickLine ? undefined : -1}
            onClick={(event) => click(line, event)}
          >
            {numbers}
          </button>
        ) : (
          <span className={styles.numbers}>{numbers}</span>
        )}
        <span className={styles.sign} data-text={SIGNS[line.kind]} aria-hidden />
        <Text className={styles.text} data-unterminated={line.unterminated}>
          <Code text={line.text} spans={spans} changed={words.get(line.index)} />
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

function Code({ text, spans, changed }: { text: string; spans?: Line; changed?: Stretch[] }) {
  if (!changed) return spans ? <ColouredLine line={spans} /> : headAndTail(text, MAX_LINE)
  return splitAt(spans ?? [[text]], changed).map((piece, at) =>
    // The tint is too strong for every colour of code to be read on it.
    at % 2 ? (
      <mark key={at}>{piece.map(([part]) => part)}</mark>
    ) : (
      <ColouredLine key={at} line={piece} />
    ),
  )
}
