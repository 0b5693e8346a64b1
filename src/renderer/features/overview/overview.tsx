import { LayoutList } from 'lucide-react'
import { Fragment, useState } from 'react'
import { askIdOf, byRecency, type Session } from '../../../shared/model/session.ts'
import { forWindow } from '../../../shared/setting-labels.ts'
import { useSessionList, workspaceNameOf } from '../../stores/sessions.ts'
import { Button } from '../../ui/button.tsx'
import { formatCost } from '../../ui/format.ts'
import { Machine } from '../../ui/machine.ts'
import { Page, Section } from '../../ui/page.tsx'
import { Badge, EmptyState, type Tone } from '../../ui/status.tsx'
import { Unreached } from '../hosts/link-line.tsx'
import { SessionRow } from '../sessions/session-row.tsx'
import { activityOf, type Need, needOf } from '../../../shared/model/standing.ts'
import { AskCard } from '../transcript/waiting/ask-card.tsx'
import { ChildrenNeeds } from '../transcript/waiting/children-needs.tsx'
import styles from './overview.module.css'

const GROUPS: { need: Need; title: string; tone: Tone }[] = [
  { need: 'approval', title: 'Needs approval', tone: 'warning' },
  { need: 'paused', title: 'Paused', tone: 'neutral' },
  { need: 'running', title: 'Running', tone: 'accent' },
  { need: 'waiting', title: 'Waiting for the server', tone: 'neutral' },
  { need: 'done', title: 'Done', tone: 'neutral' },
]

const PAGE_SIZE = 30
const STALE = 'Its sessions show as they were last seen.'

/** All sessions, by what they need from the person. */
export default function Overview() {
  const sessions = useSessionList((state) => state.sessions)
  const started = [...sessions.values()]
    .filter(({ archived, child }) => !archived && !child)
    .filter((session) => session.title !== '' || needOf(session) !== 'done')
    .sort(byRecency)
  if (started.length === 0) {
    return (
      <Page>
        <Unreached>{STALE}</Unreached>
        <EmptyState icon={LayoutList} title="Nothing to show yet">
          Once sessions are at work, this lists them by what they need from you.
        </EmptyState>
      </Page>
    )
  }
  const byNeed = Map.groupBy(started, needOf)
  return (
    <Page>
      <Unreached>{STALE}</Unreached>
      {GROUPS.map(({ need, ...group }) => (
        <Group key={need} {...group} sessions={byNeed.get(need) ?? []} />
      ))}
    </Page>
  )
}

function Waiting({ session }: { session: Session }) {
  const { id: sessionId, state } = session
  const askId = askIdOf(session)
  if (state.status !== 'paused') return null
  if (askId === null || !('ask' in state)) {
    return (
      <div className={styles.waiting}>
        <ChildrenNeeds sessionId={sessionId} inList />
      </div>
    )
  }
  const { callId, ask, later } = state
  return (
    <div className={styles.waiting}>
      <AskCard key={askId} {...{ sessionId, askId, callId, ask, later }} inList />
    </div>
  )
}

function Group({ title, tone, sessions }: { title: string; tone: Tone; sessions: Session[] }) {
  const workspaces = useSessionList((state) => state.workspaces)
  const [shown, setShown] = useState(PAGE_SIZE)
  if (sessions.length === 0) return null
  const detailOf = (session: Session) =>
    [
      workspaceNameOf(session, workspaces),
      session.tally.costUsd > 0 && formatCost(session.tally.costUsd),
      needOf(session) === 'waiting' && activityOf(session),
      session.state.status === 'paused' ? forWindow(session.state.message) : activityOf(session),
    ]
      .filter(Boolean)
      .join(' · ')
  return (
    <Section title={title} action={<Badge tone={tone}>{sessions.length}</Badge>}>
      <div className={styles.rows}>
        {sessions.slice(0, shown).map((session) => (
          <Fragment key={session.id}>
            <SessionRow session={session} detail={detailOf(session)} />
            <Machine value={session.host}>
              <Waiting session={session} />
            </Machine>
          </Fragment>
        ))}
      </div>
      {sessions.length > shown && (
        <Button variant="ghost" onClick={() => setShown(shown + PAGE_SIZE)}>
          Show more
        </Button>
      )}
    </Section>
  )
}
