import { type ContextView, type Finding, groupFindings } from '../../../shared/model/context.ts'
import type { Session } from '../../../shared/model/session.ts'
import { awaitingTrust, describeItems } from '../../../shared/model/trust.ts'
import { useFresh, useQuery } from '../../ipc/use-query.ts'
import { useSession } from '../../stores/sessions.ts'
import { Button } from '../../ui/button.tsx'
import { fileName, formatTokens } from '../../ui/format.ts'
import { useHost } from '../../ui/machine.ts'
import { Badge, Callout } from '../../ui/status.tsx'
import { reviewPersonal, reviewTrust } from './dialogs.tsx'
import { FindingGroup, FindingRow } from './findings.tsx'
import { NextRequest } from './next-request.tsx'
import { Figure, Group, Hint, Row, Verbatim } from './parts.tsx'
import { ProgramSteps } from './program-steps.tsx'
import styles from './context.module.css'

export default function ContextTab({ sessionId }: { sessionId: string }) {
  const session = useSession(sessionId)
  return session && <Tab session={session} />
}

function Tab({ session }: { session: Session }) {
  const { id, state, tally, options, workspace } = session
  const { data, error, reload } = useQuery(
    'describeContext',
    { sessionId: id },
    { topics: ['trust', 'settings'] },
  )
  const cue = JSON.stringify([state.status, tally.turns, tally.contextTokens, options])
  useFresh(reload, cue)
  const retry = (
    <Button size="small" onClick={reload}>
      Try again
    </Button>
  )
  return (
    <div className={styles.tab}>
      {error && (
        <Callout tone="danger" action={retry}>
          {error}
        </Callout>
      )}
      {!data && !error && <Hint>Reading the workspace…</Hint>}
      {data && (
        <>
          <Instructions files={data.instructions} found={data.found} />
          {groupFindings(data.found.filter(({ kind }) => kind !== 'instructions')).map((group) => (
            <FindingGroup key={group.title} {...group} />
          ))}
          {!data.found.some(({ kind }) => kind === 'skill') && <NoSkills />}
          <ProgramSteps program={options.program} steps={data.steps} count={data.stepCount} />
          <Trust workspace={workspace} cue={state.status} />
          <Personal />
          <NextRequest
            session={session}
            cue={`${cue} ${state.status === 'running' || session.updatedAt}`}
          />
        </>
      )}
    </div>
  )
}

const SCOPES = { user: 'yours', project: '', subfolder: 'subfolder' }

function Instructions({ files, found }: { files: ContextView['instructions']; found: Finding[] }) {
  const unused = found.filter(
    ({ kind, standing, why }) =>
      kind === 'instructions' && standing !== 'on' && !files.some(({ problem }) => problem === why),
  )
  return (
    <Group title="Instruction files">
      {files.map(({ name, scope, text, tokens, problem, importedBy }) => (
        <Row
          key={name}
          name={scope === 'subfolder' ? name : fileName(name)}
          gist={
            importedBy
              ? `from ${fileName(importedBy)}`
              : scope === 'project' && name !== fileName(name)
                ? name
                : SCOPES[scope]
          }
          aside={
            <>
              {problem && <Badge tone="warning">{text ? 'Truncated' : 'Left out'}</Badge>}
              <Figure>~{formatTokens(tokens)} tokens</Figure>
            </>
          }
        >
          <Hint>{problem ?? name}</Hint>
          {text && <Verbatim text={text} />}
        </Row>
      ))}
      {unused.map((finding, index) => (
        <FindingRow key={index} finding={finding} />
      ))}
      {files.length === 0 && (
        <Hint>
          Add an <code>AGENTS.md</code> to tell the agent how this project works.
        </Hint>
      )}
    </Group>
  )
}

const NoSkills = () => (
  <Group title="Skills">
    <Hint>
      Add a folder with a <code>SKILL.md</code> under <code>.agents/skills</code> to teach it a
      task.
    </Hint>
  </Group>
)

function Personal() {
  const host = useHost()
  const { data } = useQuery('personalOffer', {}, { topics: ['trust'], host })
  if (!data) return null
  const review = (
    <Button
      size="small"
      variant="ghost"
      aria-label="Review your set-up"
      onClick={() => reviewPersonal(host)}
    >
      Review…
    </Button>
  )
  return (
    <Group title="From Claude Code" aside={review}>
      <Hint>
        Your {data.folder} is {data.answer === 'accepted' ? 'in use' : 'not used'}.
      </Hint>
    </Group>
  )
}

function Trust({ workspace, cue }: { workspace: string; cue: string }) {
  const host = useHost()
  const { data, reload } = useQuery('reviewWorkspace', { workspace }, { topics: ['trust'], host })
  useFresh(reload, cue)
  if (!data?.items.length) return null
  const groups = {
    'In effect': data.items.filter((item) => item.status === 'trusted'),
    'Off until you trust it': awaitingTrust(data),
    'Cannot be read': data.items.filter((item) => item.problem),
  }
  const review = (
    <Button
      size="small"
      variant="ghost"
      aria-label="Review trust"
      onClick={() => reviewTrust({ path: workspace, host })}
    >
      Review…
    </Button>
  )
  return (
    <Group title="Trust" aside={review}>
      {Object.entries(groups).map(
        ([label, items]) =>
          items.length > 0 && (
            <Hint key={label}>
              {label}: {describeItems(items)}.
            </Hint>
          ),
      )}
    </Group>
  )
}
