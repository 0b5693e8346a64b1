import {
  Activity,
  Bot,
  Check,
  FilePlus,
  FileText,
  FlaskConical,
  FolderSearch,
  Globe,
  ListChecks,
  ListTree,
  MessageCircleQuestion,
  NotebookPen,
  Pencil,
  Search,
  ShieldCheck,
  ShieldOff,
  SquareTerminal,
  Wrench,
} from 'lucide-react'
import { textOf } from '../../../../shared/model/blocks.ts'
import { outputOf } from '../../../../shared/model/deltas.ts'
import { type Confinement, describeConfinement } from '../../../../shared/model/sandbox.ts'
import { plural, tail } from '../../../../shared/text.ts'
import { useGreeting } from '../../../stores/greeting.ts'
import { useTranscript } from '../../../stores/transcripts.ts'
import { formatDuration } from '../../../ui/format.ts'
import { LineCounts } from '../../../ui/line-counts.tsx'
import { Badge, Spinner } from '../../../ui/status.tsx'
import { useNow } from '../../../ui/use-now.ts'
import { useIsUndone } from '../../review/undone-calls.tsx'
import { callLineOf, linesChangedBy, statusOf } from '../rows/call-line.ts'
import { describeCalls } from '../rows/fold-calls.ts'
import type { Call, RowOf } from '../rows/row.ts'
import { CallActions, ToBackground } from './call-actions.tsx'
import { CallDetails, readable } from './call-details.tsx'
import { Fold, type Folding, Indented } from './line.tsx'
import styles from './call-view.module.css'

const LATEST_LINES = 6

const ICONS = new Map([
  ['read_file', FileText],
  ['write_file', FilePlus],
  ['edit_file', Pencil],
  ['bash', SquareTerminal],
  ['job', Activity],
  ['grep', Search],
  ['glob', FolderSearch],
  ['web_fetch', Globe],
  ['todo', ListChecks],
  ['ask_user', MessageCircleQuestion],
  ['present_plan', NotebookPen],
  ['agent', Bot],
])

export function CallView({
  sessionId,
  row: { call, reply },
  ...folding
}: { sessionId: string; row: RowOf<'call'> } & Folding) {
  const { use, result, startedAt, answer, changes } = call
  const place = { callId: use.id, reply: reply?.position }
  const lines = linesChangedBy(call)
  const isUndone = useIsUndone(place)
  const said = answer?.type === 'reply' ? answer.text : answer?.type === 'deny' && answer.reason
  const needsPerson = useTranscript(
    sessionId,
    ({ session: { state } }) => !result && 'callId' in state && state.callId === use.id,
  )
  const running = !result && startedAt !== undefined
  const output =
    useTranscript(sessionId, ({ live }) => (running ? outputOf(live, use.id) : '')) ?? ''
  const description = callLineOf(
    use,
    useGreeting(({ toolLabels }) => toolLabels),
  )
  const { label, tone } = statusOf(call, needsPerson === true)
  // What a call printed before a crash stays in sight, as it was while it ran. So does why a check failed.
  const staysInSight = call.check ? result?.outcome !== 'ok' : result?.outcome === 'unknown'
  const latest = result && staysInSight ? textOf(result.content) : output

  return (
    <>
      <Fold
        {...folding}
        icon={call.check ? FlaskConical : (ICONS.get(use.name) ?? Wrench)}
        label={
          <>
            <span className={styles.verb}>{call.check?.name ?? description.verb}</span>{' '}
            <code data-unsearched={(folding.open && description.abridged) || undefined}>
              {description.line}
            </code>
          </>
        }
        end={
          <>
            {isUndone && <Badge>undone</Badge>}
            {lines && (
              <span>
                {changes && !result?.details?.diff && `${plural(changes.total, 'file')}, `}
                <LineCounts {...lines} />
              </span>
            )}
            {use.name === 'bash' && result?.details?.job && (
              <Badge>job {result.details.job.id}</Badge>
            )}
            {use.name === 'bash' && startedAt !== undefined && <Confined how={call.confinement} />}
            <span className={styles.outcome}>
              {running && <Elapsed since={startedAt} />}
              {result?.durationMs !== undefined && (
                <span>{formatDuration(result.durationMs || 1)}</span>
              )}
              <span className={styles.status} data-tone={tone}>
                {tone === 'busy' && <Spinner />}
                {tone === 'done' && <Check aria-hidden />}
                <span
                  className={tone === 'busy' || tone === 'done' ? 'visually-hidden' : undefined}
                >
                  {label}
                </span>
              </span>
            </span>
          </>
        }
        actions={
          result ? (
            <CallActions
              sessionId={sessionId}
              call={call}
              argument={description.argument}
              step={changes && !isUndone ? place : undefined}
            />
          ) : (
            running &&
            !call.check &&
            use.name === 'bash' && (
              <ToBackground sessionId={sessionId} callId={use.id} since={startedAt} />
            )
          )
        }
      >
        <CallDetails
          sessionId={sessionId}
          place={place}
          call={call}
          description={description}
          output={output}
        />
      </Fold>
      {!folding.open && said && (
        <Indented>
          <p className={styles.said}>You said: {said}</p>
        </Indented>
      )}
      {!folding.open && latest.trim() && (
        <Indented>
          <pre className={styles.latest}>
            {readable(tail(latest, 1000)).trimEnd().split('\n').slice(-LATEST_LINES).join('\n')}
          </pre>
        </Indented>
      )}
    </>
  )
}

/** The one line of a stretch of calls that went well. */
export function CallsView({ calls, ...folding }: { calls: Call[] } & Folding) {
  const changed = calls.flatMap((call) => linesChangedBy(call) ?? [])
  const sum = (side: 'added' | 'removed') => changed.reduce((all, lines) => all + lines[side], 0)
  const took = calls.reduce((all, { result }) => all + (result?.durationMs ?? 0), 0)
  return (
    <Fold
      {...folding}
      icon={ListTree}
      label={<span data-unsearched>{describeCalls(calls)}</span>}
      end={
        <>
          {changed.length > 0 && <LineCounts added={sum('added')} removed={sum('removed')} />}
          <span className={styles.outcome}>
            {formatDuration(took || 1)}
            <Check aria-hidden />
          </span>
        </>
      }
    />
  )
}

/** The usual cases are only an icon; the network is worth a word. */
function Confined({ how }: { how: Confinement | undefined }) {
  const words = how ? describeConfinement(how) : 'not confined'
  const Icon = how ? ShieldCheck : ShieldOff
  return (
    <span className={styles.confined} title={`This command was ${words}`}>
      {how?.network && <span aria-hidden>network</span>}
      <Icon aria-hidden />
      <span className="visually-hidden">{words}</span>
    </span>
  )
}

function Elapsed({ since }: { since: number }) {
  const seconds = Math.floor((useNow() - since) / 1000)
  return seconds > 0 && <span aria-hidden>{formatDuration(seconds * 1000)}</span>
}
