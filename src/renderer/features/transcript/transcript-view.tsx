import { ArrowDown, CircleAlert } from 'lucide-react'
import { useEffect, useEffectEvent, useLayoutEffect, useMemo, useRef, useState } from 'react'
import { useStore } from 'zustand'
import { rewoundSpans } from '../../../shared/model/history.ts'
import type { Transcript } from '../../../shared/model/transcript.ts'
import { useCommand } from '../../stores/commands.ts'
import { useTranscript, useTranscriptError } from '../../stores/transcripts.ts'
import { Button } from '../../ui/button.tsx'
import { EmptyState } from '../../ui/status.tsx'
import { NotReached } from '../hosts/link-line.tsx'
import { SessionLinks } from '../review/session-links.tsx'
import { UndoneCalls } from '../review/undone-calls.tsx'
import { needOf } from '../../../shared/model/standing.ts'
import { FindBar } from './find/find-bar.tsx'
import { rowElement } from './find/marks.ts'
import { HitMarks } from './find/use-marks.ts'
import { RowList } from './row-list.tsx'
import { indexOfPlace } from './rows/row.ts'
import { startOf } from './rows/stretch.ts'
import { createScrolling } from './scrolling.ts'
import { useSeeking } from './use-seeking.ts'
import { useRows, useStretch } from './use-stretch.ts'
import { RowView } from './views/row-view.tsx'
import { StateView } from './waiting/state-view.tsx'
import { Welcome } from './welcome.tsx'
import styles from './transcript-view.module.css'

/** While the view follows the end, more rows than this let the earlier pages go. */
const MAX_ROWS = 600

export function TranscriptView({ sessionId }: { sessionId: string }) {
  const transcript = useTranscript(sessionId, (whole) => whole)
  const error = useTranscriptError(sessionId)
  return (
    <div className={styles.frame}>
      {transcript && (
        <SessionLinks sessionId={sessionId}>
          <UndoneCalls sessionId={sessionId}>
            <Loaded transcript={transcript} />
          </UndoneCalls>
        </SessionLinks>
      )}
      {!transcript && !error && <NotReached />}
      {error && (
        <EmptyState
          icon={CircleAlert}
          title="This session could not be opened"
          action={<Button onClick={() => location.reload()}>Try again</Button>}
        >
          {error}
        </EmptyState>
      )}
    </div>
  )
}

function Loaded({ transcript }: { transcript: Transcript }) {
  const { session, rewinds, queue } = transcript
  const log = useRef<HTMLDivElement>(null)
  const [scrolling] = useState(createScrolling)
  const away = useStore(scrolling.away)
  const stretch = useStretch(session.id, transcript.entries)
  const spans = useMemo(() => rewoundSpans(rewinds), [rewinds])
  const { opened, setOpen, sought, hit, seek, forget } = useSeeking(
    session.id,
    stretch,
    spans,
    scrolling,
  )
  const rows = useRows(transcript, stretch, spans, opened)
  const soughtIndex = sought && rows.length > 0 ? indexOfPlace(rows, sought) : null
  const soughtKey = rows[soughtIndex ?? -1]?.key
  /** Counts the requests to find, each of which focuses the field. Zero is closed. */
  const [finding, setFinding] = useState(0)

  function showLatest(): void {
    forget()
    if (!stretch.attached) stretch.reset()
    scrolling.holdOn('end')
  }

  function closeFind(): void {
    setFinding(0)
    log.current?.focus()
  }

  useCommand('find', () => setFinding(finding + 1))
  useCommand('latest', showLatest)

  const showSought = useEffectEvent(() => {
    if (!finding && !hit) scrolling.holdOn(() => rowElement(log.current, soughtKey))
  })
  useLayoutEffect(() => void (sought && showSought()), [sought])

  // Whoever has just sent something wants to see the answer, but a queued message moves nothing.
  const hadQueue = useRef(false)
  const prompted = useEffectEvent(() => !hadQueue.current && showLatest())
  useEffect(() => void prompted(), [session.tally.promptAt])
  useEffect(() => void (hadQueue.current = queue.length > 0), [queue])

  const trim = useEffectEvent(
    () => scrolling.isFollowing() && rows.length > MAX_ROWS && stretch.reset(),
  )
  useEffect(() => void trim(), [transcript.entries])

  const empty =
    rows.length === 0 && startOf(stretch.entries) === 1 && session.state.status === 'idle'
  return (
    <>
      <RowList
        ref={log}
        rows={rows}
        stretch={stretch}
        scrolling={scrolling}
        sought={soughtIndex}
        onLatest={showLatest}
        onFirst={() => seek({ position: 1, block: 0 })}
        end={stretch.attached && <StateView sessionId={session.id} />}
      >
        {(row) => (
          <RowView
            key={row.key}
            sessionId={session.id}
            row={row}
            open={
              row.type === 'calls'
                ? row.openedBy.length > 0
                : opened.has(row.key) || row.key === soughtKey
            }
            marked={row.key === soughtKey && !finding}
            setOpen={setOpen}
          />
        )}
      </RowList>
      {empty && <Welcome session={session} />}
      {hit && !finding && (
        <HitMarks pattern={hit} rows={rows} log={log} scrolling={scrolling} sought={sought} />
      )}
      {finding > 0 && (
        <FindBar
          request={finding}
          transcript={transcript}
          rows={rows}
          log={log}

          scrolling={scrolling}
          sought={sought}
          onSeek={seek}
          onClose={closeFind}
        />
      )}
      {away && (
        <Button className={styles.latest} icon={ArrowDown} onClick={showLatest}>
          {['approval', 'paused'].includes(needOf(session)) ? 'Waiting for you' : 'Latest'}
        </Button>
      )}
    </>
  )
}
