import { Pencil, Trash2 } from 'lucide-react'
import { type FormEvent, useState } from 'react'
import {
  type ListedRule,
  RULE_LISTS,
  type RuleGroup,
  type RuleList,
  type RulePlace,
} from '../../../shared/model/rules.ts'
import { api } from '../../ipc/api.ts'
import { useAction } from '../../ipc/use-action.ts'
import { useQuery } from '../../ipc/use-query.ts'
import { useMachineTyped } from '../../stores/machine-typed.ts'
import { useSessionList } from '../../stores/sessions.ts'
import { type Typed } from '../../stores/typed.ts'
import { Button, IconButton } from '../../ui/button.tsx'
import { Input, Select } from '../../ui/fields.tsx'
import { useHost } from '../../ui/machine.ts'
import { Card, Section } from '../../ui/page.tsx'
import { Badge, Callout, type Tone } from '../../ui/status.tsx'
import { showError } from '../../ui/toast.tsx'
import styles from './permission-settings.module.css'

const LISTS: Record<RuleList, { label: string; tone: Tone }> = {
  deny: { label: 'Deny', tone: 'danger' },
  ask: { label: 'Ask', tone: 'warning' },
  allow: { label: 'Allow', tone: 'success' },
}

export default function PermissionSettings() {
  const host = useHost()
  const { data, error } = useQuery(
    'listRules',
    {},
    { topics: ['rules', 'settings', 'trust'], host },
  )
  return (
    <Section
      title="Rules"
      description="What the agent may do. In every mode, deny beats ask and ask beats allow."
    >
      <NewRule />
      {error && <Callout tone="danger">{error}</Callout>}
      {data?.length === 0 && (
        <Callout>No rules yet. Add one here, or from an approval when the agent asks.</Callout>
      )}
      {data?.map((group) => (
        <Group key={JSON.stringify([group.place, group.title, group.detail])} {...group} />
      ))}
    </Section>
  )
}

function NewRule() {
  const host = useHost()
  const workspaces = useSessionList((state) => state.workspaces).filter((it) => it.host === host)
  const typed = useMachineTyped({ field: 'rule:new' })
  const [list, setList] = useState<RuleList>('allow')
  const [chosen, setChosen] = useState('')
  const workspace = list === 'allow' ? chosen : ''
  const place: RulePlace = workspace ? { type: 'workspace', workspace } : { type: 'settings' }
  const { run, error } = useAction(async () => {
    await api.at(host).changeRule({ place, add: { list, text: typed.text } })
    typed.clear()
  })
  return (
    <>
      <form className={styles.form} onSubmit={submitting(run)}>
        <Select
          aria-label="Kind of rule"
          value={list}
          options={RULE_LISTS.toReversed().map((value) => ({ value, label: LISTS[value].label }))}
          onChange={setList}
        />
        <Input typed={typed} aria-label="New rule" placeholder="Bash(npm test *) or Read(./.env)" />
        <Select
          aria-label="Where it holds"
          value={workspace}
          disabled={list !== 'allow'}
          options={[
            { value: '', label: 'Everywhere' },
            ...workspaces.map(({ path, name }) => ({ value: path, label: `In ${name}` })),
          ]}
          onChange={setChosen}
        />
        <Button type="submit" disabled={!typed.text.trim()}>
          Add rule
        </Button>
      </form>
      {error && <Callout tone="danger">{error}</Callout>}
    </>
  )
}

const submitting = (run: () => void) => (event: FormEvent) => {
  event.preventDefault()
  run()
}

function Group({ place, title, detail, rules, problems }: RuleGroup) {
  return (
    <Card>
      <div className={styles.group}>
        <h3>
          {title} <span>{detail}</span>
        </h3>
        {problems.map((problem) => (
          <Callout key={problem} tone="danger">
            {problem}
          </Callout>
        ))}
        {rules.map((rule) => (
          <Row key={`${rule.list} ${rule.text}`} place={place} rule={rule} />
        ))}
      </div>
    </Card>
  )
}

function Row({ place, rule }: { place: RulePlace | null; rule: ListedRule }) {
  const host = useHost()
  const { list, text } = rule
  const typed = useMachineTyped({ field: `rule:${JSON.stringify([place, list, text])}` }, text)
  const [opened, setOpened] = useState(false)
  if (place && (opened || typed.edited)) {
    const close = () => {
      typed.clear()
      setOpened(false)
    }
    return <RuleEditor {...{ place, rule, typed, close }} focused={opened} />
  }
  return (
    <div className={styles.rule}>
      <Badge tone={LISTS[list].tone}>{LISTS[list].label}</Badge>
      <code>{text}</code>
      {place && (
        <>
          <IconButton
            size="small"
            icon={Pencil}
            label={`Edit ${text}`}
            onClick={() => setOpened(true)}
          />
          <IconButton
            size="small"
            icon={Trash2}
            label={`Remove ${text}`}
            onClick={() => api.at(host).changeRule({ place, remove: rule }).catch(showError)}
          />
        </>
      )}
    </div>
  )
}

interface RuleEditorProps {
  place: RulePlace
  rule: ListedRule
  typed: Typed
  focused: boolean
  close: () => void
}

const focus = (input: HTMLInputElement | null) => input?.focus()

function RuleEditor({ place, rule, typed, focused, close }: RuleEditorProps) {
  const host = useHost()
  const { run, error } = useAction(async () => {
    await api
      .at(host)
      .changeRule({ place, remove: rule, add: { list: rule.list, text: typed.text } })
    close()
  })
  return (
    <>
      <form className={styles.form} onSubmit={submitting(run)}>
        <Input typed={typed} aria-label="Rule" ref={focused ? focus : undefined} />
        <Button type="submit">Save</Button>
        <Button variant="ghost" onClick={close}>
          Cancel
        </Button>
      </form>
      {error && <Callout tone="danger">{error}</Callout>}
    </>
  )
}
