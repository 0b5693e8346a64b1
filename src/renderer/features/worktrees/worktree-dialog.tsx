/** Choosing a worktree's branch and base, for a new session or for one that moves. */

import { type ReactNode, type SubmitEvent, useId } from 'react'
import { describeUnattached } from '../../../shared/model/drafts.ts'
import type { Session } from '../../../shared/model/session.ts'
import { workspaceKey } from '../../../shared/model/workspaces.ts'
import { suggestBranch, type WorktreeChoice } from '../../../shared/model/worktrees.ts'
import { api } from '../../ipc/api.ts'
import { useAction } from '../../ipc/use-action.ts'
import { useQuery } from '../../ipc/use-query.ts'
import { showSession } from '../../stores/navigation.ts'
import { type FieldName, useTyped } from '../../stores/typed.ts'
import { Button } from '../../ui/button.tsx'
import { Dialog } from '../../ui/dialog.tsx'
import { Field, Input, TextArea } from '../../ui/fields.tsx'
import { isKey } from '../../ui/keys.ts'
import { useHost } from '../../ui/machine.ts'
import { Callout } from '../../ui/status.tsx'
import { showError, toast } from '../../ui/toast.tsx'
import styles from './worktrees.module.css'

export function NewWorktreeDialog({
  workspace,
  onClose,
}: {
  workspace: string
  onClose: () => void
}) {
  const host = useHost()
  const name = { field: `worktree:${workspaceKey({ path: workspace, host })}` }
  const prompt = useTyped({ field: `${name.field}:prompt` })
  async function start(choice: WorktreeChoice): Promise<void> {
    const session = await api
      .at(host)
      .createWorktreeSession({ folder: workspace, ...choice, later: true })
    const { id: sessionId } = session
    const { text } = prompt
    // From here the words are the session's draft, which is where they stay if the sending fails.
    await api.setDraftText({ sessionId, text })
    prompt.clear()
    const outcome = await api
      .sendDraft({ sessionId, messageId: crypto.randomUUID(), text })
      .catch(showError)
    if (outcome?.status === 'sent' && outcome.unattached) {
      toast(describeUnattached(outcome.unattached))
    }
    showSession(session)
  }
  return (
    <BranchForm
      title="New session in a worktree"
      description="It works on a branch and in a folder of its own, without your uncommitted changes."
      action="Start"
      {...{ name, onClose }}
      folder={workspace}
      prompt={prompt.text}
      onSubmit={start}
    >
      <Field label="Prompt" hint="You can also leave it for later.">
        {(field) => (
          <TextArea
            {...field}
            typed={prompt}
            onKeyDown={(event) => {
              if (!isKey(event, 'Enter')) return
              event.preventDefault()
              event.currentTarget.form?.requestSubmit()
            }}
          />
        )}
      </Field>
    </BranchForm>
  )
}

export function MoveDialog({ session, onClose }: { session: Session; onClose: () => void }) {
  const { id: sessionId, title, folder } = session
  const { data: draft } = useQuery('getDraft', { sessionId, knownRevision: null })
  return (
    <BranchForm
      title="Move to a worktree"
      description="This session's uncommitted changes leave your checkout and go with it. Everyone else's stay. Its background jobs stop, and its terminal starts anew there."
      action="Move"
      name={{ sessionId, field: 'worktree' }}
      {...{ folder, onClose }}
      prompt={title || (draft?.text ?? '')}
      onSubmit={(choice) => api.moveToWorktree({ sessionId, ...choice })}
    />
  )
}

interface BranchFormProps {
  title: string
  description: string
  action: string
  /** Under which what is typed is kept. */
  name: FieldName
  folder: string
  /** What the branch's name is suggested from. */
  prompt: string
  onSubmit: (choice: WorktreeChoice) => Promise<unknown>
  onClose: () => void
  children?: ReactNode
}

function BranchForm(props: BranchFormProps) {
  const { title, description, action, name, folder, prompt, onSubmit, onClose, children } = props
  const host = useHost()
  const id = useId()
  const { data: bases, error: problem } = useQuery('listBases', { folder }, { host })
  const branch = useTyped(
    { ...name, field: `${name.field}:branch` },
    suggestBranch(prompt, bases?.branches),
  )
  const base = useTyped({ ...name, field: `${name.field}:base` })
  const submitting = useAction(async () => {
    await onSubmit({ branch: branch.text.trim() || undefined, base: base.text.trim() || undefined })
    branch.clear()
    base.clear()
    onClose()
  })
  const submit = (event: SubmitEvent) => {
    event.preventDefault()
    submitting.run()
  }
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button variant="primary" type="submit" form={id} disabled={!bases || submitting.busy}>
        {action}
      </Button>
    </>
  )
  const error = submitting.error ?? problem
  return (
    <Dialog {...{ title, description, actions, onClose }}>
      <form id={id} className={styles.form} onSubmit={submit}>
        {children}
        <Field label="Branch">
          {(field) => <Input {...field} typed={branch} placeholder="reprise/<id>" />}
        </Field>
        <Field label="Base" hint="Where it starts, and what Merge merges into.">
          {(field) => (
            <Input
              {...field}
              typed={base}
              list={`${id}-bases`}
              placeholder={bases?.current ?? 'HEAD'}
            />
          )}
        </Field>
        <datalist id={`${id}-bases`}>
          {bases?.branches.slice(0, 500).map((it) => (
            <option key={it} value={it}>
              {it}
            </option>
          ))}
        </datalist>
      </form>
      {error && <Callout tone="danger">{error}</Callout>}
    </Dialog>
  )
}
