import { ShieldCheck, ShieldQuestion } from 'lucide-react'
import { Fragment, useRef } from 'react'
import { COMMANDS } from '../../../../shared/commands.ts'
import type { Answer, LaterRequest, PermissionRequest } from '../../../../shared/model/approvals.ts'
import { FIELDS } from '../../../../shared/model/drafts.ts'
import { NETWORK_RULE, offeredRules, problemWith } from '../../../../shared/model/rules.ts'
import { api } from '../../../ipc/api.ts'
import { useCommand } from '../../../stores/commands.ts'
import { useSession, useWorkspaceName } from '../../../stores/sessions.ts'
import { type Typed, useTyped } from '../../../stores/typed.ts'
import { Button } from '../../../ui/button.tsx'
import { classes } from '../../../ui/classes.ts'
import { CodeBlock } from '../../../ui/code-block.tsx'
import { DiffView } from '../../../ui/diff-view.tsx'
import { TextArea } from '../../../ui/fields.tsx'
import { formatKeys } from '../../../ui/keys.ts'
import { Callout } from '../../../ui/status.tsx'
import { showError } from '../../../ui/toast.tsx'
import { Scroller } from '../views/line.tsx'
import { AnswerField } from './answer-field.tsx'
import { Card } from './card.tsx'
import styles from './card.module.css'

interface PermissionCardProps {
  sessionId: string
  askId: string
  request: PermissionRequest
  later: LaterRequest[]
  /** Whether the window's shortcuts answer this card. */
  hasKeys: boolean
  /** `also` names the later calls that a yes is for. */
  answer: (answer: Answer, also?: string[]) => void
  typed: Typed
}

export function PermissionCard(props: PermissionCardProps) {
  const { sessionId, askId, request, later, hasKeys, answer, typed } = props
  const requests = [request, ...later.map(({ ask }) => ask)]
  const allowAll = (given: Answer) =>
    answer(
      given,
      later.map(({ callId }) => callId),
    )
  const reason = useRef<HTMLTextAreaElement>(null)
  const once = () => allowAll({ type: 'once' })
  useCommand('allowOnce', once, hasKeys)
  useCommand('deny', () => reason.current?.focus(), hasKeys)
  const offered = offeredRules(requests)
  return (
    <Card
      fits
      icon={ShieldQuestion}
      title={later.length > 0 ? `Allow these ${requests.length} calls?` : request.title}
      hint={hasKeys ? `${formatKeys(COMMANDS.allowOnce.keys ?? '')} allows once` : undefined}
    >
      {requests.map((each, index) => (
        <Fragment key={index}>
          {later.length > 0 && <h3 className={styles.request}>{`${index + 1}. ${each.title}`}</h3>}
          <Request {...each} />
        </Fragment>
      ))}
      <div className={styles.actions}>
        <Button variant="primary" onClick={once}>
          Allow once
        </Button>
        {later.length > 0 && (
          <Button onClick={() => answer({ type: 'once' })}>Only the first</Button>
        )}
        <AnswerField
          ref={reason}
          typed={typed}
          label="Reason (optional)"
          button="Deny"
          optional
          onSubmit={(text) => answer({ type: 'deny', reason: text })}
        />
      </div>
      {offered.length > 0 && (
        <RuleOffer {...{ sessionId, askId, offered, hasKeys }} allow={allowAll} />
      )}
      {request.offersAuto && <AutoOffer sessionId={sessionId} />}
    </Card>
  )
}

/** The looser mode releases the call that waits. */
function AutoOffer({ sessionId }: { sessionId: string }) {
  const switchMode = () =>
    api.updateSession({ sessionId, options: { approve: 'auto' } }).catch(showError)
  return (
    <div className={classes(styles.offer, styles.auto)}>
      <p>In Auto, edits and commands run unasked, in a sandbox that keeps them in the project.</p>
      <Button icon={ShieldCheck} onClick={switchMode}>
        Switch to Auto
      </Button>
    </div>
  )
}

function Request({ reason, warning, preview }: PermissionRequest) {
  return (
    <>
      {reason && (
        <p className={styles.reason}>
          <span>The agent says:</span> {reason}
        </p>
      )}
      {warning && <Callout tone="warning">{warning}</Callout>}
      <Scroller>
        {preview.type === 'diff' ? (
          <DiffView diff={preview.text} />
        ) : (
          <CodeBlock code={preview.text} language={preview.type === 'command' ? 'bash' : ''} />
        )}
      </Scroller>
    </>
  )
}

interface RuleOfferProps extends Pick<PermissionCardProps, 'sessionId' | 'askId' | 'hasKeys'> {
  offered: string[]
  allow: (answer: Answer) => void
}

function RuleOffer({ sessionId, askId, offered, hasKeys, allow }: RuleOfferProps) {
  const typed = useTyped({ sessionId, field: FIELDS.rules(askId) }, offered.join('\n'))
  const session = useSession(sessionId)
  const workspace = useWorkspaceName(session) ?? 'this workspace'
  const rules = typed.edited ? typed.text.split('\n').filter((line) => line.trim()) : offered
  const problem = rules.map(problemWith).find(Boolean)
  const usable = rules.length > 0 && !problem
  const always = () => allow({ type: 'always', rules })
  useCommand('allowAlways', always, hasKeys && usable)
  const inWorktree = session?.folder !== session?.workspace
  return (
    <div className={styles.offer}>
      <div className={styles.actions}>
        <div className={styles.field}>
          <TextArea
            typed={typed}
            aria-label="Rules to add"
            aria-invalid={Boolean(problem)}
            spellCheck={false}
            rows={1}
          />
        </div>
        <Button disabled={!usable} onClick={() => allow({ type: 'session', rules })}>
          Allow for this session
        </Button>
        <Button disabled={!usable} onClick={always}>
          Always allow
        </Button>
      </div>
      {problem ? (
        <p role="alert">{problem}.</p>
      ) : (
        <p>
          {rules.join() === NETWORK_RULE.scope
            ? 'Commands that ask for the network then get it; the others stay without.'
            : `What fits ${rules.length > 1 ? 'these rules' : 'this rule'} then runs unasked, in Ask mode too.`}{' '}
          “Always” means every session in {workspace}
          {inWorktree && ', its main checkout included'}.
        </p>
      )}
    </div>
  )
}
