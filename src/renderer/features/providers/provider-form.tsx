/** Adds or changes a named provider. */

import { useState } from 'react'
import { UserError } from '../../../shared/errors.ts'
import { headersIn, linesOf } from '../../../shared/header-lines.ts'
import { type ApiName, APIS } from '../../../shared/model/models.ts'
import {
  freeName,
  isSameServer,
  type Preset,
  WORKSPACE_HEADER,
} from '../../../shared/model/providers.ts'
import { api } from '../../ipc/api.ts'
import { useMachineTyped } from '../../stores/machine-typed.ts'
import { useProviderAccess, useSettings, useSettingsStore } from '../../stores/settings.ts'
import { type Typed } from '../../stores/typed.ts'
import { Field, Input, Select, TextArea } from '../../ui/fields.tsx'
import { useHost } from '../../ui/machine.ts'
import { showError, toast } from '../../ui/toast.tsx'
import {
  CheckForm,
  focusOnce,
  KEEPS_KEY,
  useCheck,
  useKeyHint,
  WorkspaceField,
} from './check-form.tsx'
import { API_LABELS } from './labels.ts'
import styles from './providers.module.css'

const MAX_OFFERED = 60

const API_OPTIONS: { value: ApiName | ''; label: string }[] = [
  { value: '', label: 'Find out' },
  ...APIS.map((value) => ({ value, label: API_LABELS[value] })),
]

interface Props {
  /** The provider to change, or the name for a new one where none has it. */
  name?: string
  preset?: Preset
  onClose?: () => void
}

/** An address is stored as it is typed, unless it may hold a password or a key. */
function useAddress(field: string, initial?: string): Typed {
  const stored = useMachineTyped({ field }, initial)
  const unstored = useMachineTyped({ field, secret: true }, initial)
  return { ...stored, set: (text) => (/[@?]/.test(text) ? unstored : stored).set(text) }
}

function useFields({ name, preset }: Props) {
  const providers = useSettings()?.providers ?? {}
  const saved = name !== undefined && Object.hasOwn(providers, name) ? providers[name] : undefined
  const access = useProviderAccess(name)
  const start = saved ?? preset
  const about = saved ? `provider:${name}` : ['server', preset?.id, name].filter(Boolean).join(':')
  const address = useAddress(`${about}:address`, start?.baseUrl)
  // The key and its variable stay behind when the address becomes another server's.
  const isMoved = start !== undefined && !isSameServer(start.baseUrl, address.text)
  const fields = {
    address,
    name: useMachineTyped(
      { field: `${about}:name` },
      name ?? (preset && freeName(preset.id, providers)),
    ),
    api: useMachineTyped(
      { field: `${about}:api` },
      saved ? (saved.api ?? 'anthropic') : preset?.api,
    ),
    model: useMachineTyped({ field: `${about}:model` }, access?.model ?? ''),
    window: useMachineTyped({ field: `${about}:window` }, String(saved?.contextWindow ?? '')),
    key: useMachineTyped({ field: `${about}:key`, secret: true }),
    workspace: useMachineTyped({ field: `${about}:workspace`, secret: true }),
    variable: useMachineTyped(
      { field: `${about}:env`, secret: true },
      isMoved ? '' : start?.apiKeyEnv,
    ),
    headers: useMachineTyped({ field: `${about}:headers`, secret: true }, linesOf(saved?.headers)),
  }
  return { fields, isNew: !saved, isMoved, access }
}

function tokensIn(text: string): number | undefined {
  const digits = text.replace(/[\s,.'_](?=\d{3}\b)/g, '').trim()
  if (digits === '') return undefined
  if (/^[1-9]\d{3,8}$/.test(digits)) return Number(digits)
  throw new UserError('Enter the context window as a whole number of tokens, such as 32768.')
}

export function ProviderForm(props: Props) {
  const { preset, onClose } = props
  const { fields, isNew, isMoved, access } = useFields(props)
  const host = useHost()
  const keyHint = useKeyHint()
  const hadAccess = useSettingsStore(({ access: all }) => all?.ready)
  const chosenApi = APIS.find((each) => each === fields.api.text)
  const [showsMore] = useState(fields.headers.text !== '' || (isNew && props.name !== undefined))

  function finish(): void {
    for (const field of Object.values(fields)) field.clear()
    onClose?.()
  }

  const check = useCheck(async (unchecked) => {
    const workspace = fields.workspace.text.trim()
    const saved = await api.at(host).saveProvider({
      isNew,
      unchecked,
      name: fields.name.text,
      baseUrl: fields.address.text,
      api: chosenApi,
      model: fields.model.text,
      key: fields.key.text,
      apiKeyEnv: fields.variable.text,
      headers: {
        ...headersIn(fields.headers.text),
        ...(workspace && { [WORKSPACE_HEADER]: workspace }),
      },
      contextWindow: tokensIn(fields.window.text),
    })
    if (!saved.passed) return saved
    finish()
    const { name: provider, model } = saved
    const outcome = unchecked ? 'Saved, but not checked.' : 'Connected.'
    const run = () => void api.at(host).chooseProvider({ provider }).catch(showError)
    if (isNew && !hadAccess) toast(`${outcome} Sessions now start with ${model}.`)
    else {
      const action = isNew ? { label: 'Make it the default', run } : undefined
      toast(`${outcome} The model picker offers ${model} under ${provider}.`, { action })
    }
    if (saved.caveat) showError(saved.caveat)
    return null
  })

  const keepsKey = access?.hasSavedKey && !isMoved
  const variable = !isMoved && access?.keyVariable
  const leftBehind =
    access?.hasSavedKey && isMoved && 'The saved key is not sent to another server.'
  return (
    <CheckForm
      check={check}
      action={isNew ? 'Connect' : 'Check and save'}
      isComplete={chosenApi !== undefined && fields.model.text.trim() !== ''}
      onCancel={onClose && finish}
    >
      <Field label="Address" hint={!preset?.apiKeyEnv && preset?.advice}>
        {(field) => (
          <Input {...field} typed={fields.address} placeholder="http://localhost:8080" required />
        )}
      </Field>
      <Field
        label={fields.variable.text ? 'API key' : 'Key, if it needs one'}
        hint={leftBehind || (fields.key.edited ? keyHint : preset?.apiKeyEnv && preset.advice)}
      >
        {(field) => (
          <Input
            {...field}
            typed={fields.key}
            // A pasted key must not land in the address.
            ref={isNew ? null : focusOnce}
            type="password"
            placeholder={variable ? `The one in ${variable} is in use` : keepsKey ? KEEPS_KEY : ''}
          />
        )}
      </Field>
      {(check.asksWorkspace || fields.workspace.edited) && (
        <WorkspaceField typed={fields.workspace} isAsked={check.asksWorkspace} />
      )}
      <div className={styles.pair}>
        <Field label="Model name">
          {(field) => (
            <Input {...field} typed={fields.model} placeholder="Leave empty to see its list" />
          )}
        </Field>
        <Field label="Context window">
          {(field) => (
            <Input
              {...field}
              typed={fields.window}
              inputMode="numeric"
              placeholder="In tokens, if you know it"
            />
          )}
        </Field>
      </div>
      <OfferedModels models={check.models} typed={fields.model} />
      <details className={styles.more} open={showsMore}>
        <summary>{isNew ? 'Name, API' : 'API'}, key variable and headers</summary>
        <div>
          <div className={styles.pair}>
            <Field label="Name">
              {(field) => (
                <Input {...field} typed={fields.name} placeholder="Its host" disabled={!isNew} />
              )}
            </Field>
            <Field label="API">
              {(field) => (
                <Select
                  {...field}
                  value={chosenApi ?? ''}
                  options={API_OPTIONS}
                  onChange={fields.api.set}
                />
              )}
            </Field>
          </div>
          <Field label="Key variable" hint="The command line reads the key only from here.">
            {(field) => <Input {...field} typed={fields.variable} placeholder="None" />}
          </Field>
          <Field label="Headers" hint="One on each line, as Name: value. Kept in settings.json.">
            {(field) => <TextArea {...field} typed={fields.headers} spellCheck={false} />}
          </Field>
        </div>
      </details>
    </CheckForm>
  )
}

/** What the server lists, narrowed by what is typed. */
function OfferedModels({ models, typed }: { models: string[]; typed: Typed }) {
  const wanted = typed.text.trim().toLowerCase()
  const matches = models.filter((id) => id.toLowerCase().includes(wanted))
  const offered = matches.length === 0 || models.includes(typed.text) ? models : matches
  if (offered.length === 0) return null
  return (
    <fieldset className={styles.offered} aria-label="Listed models">
      {offered.slice(0, MAX_OFFERED).map((id) => (
        <button
          key={id}
          type="button"
          aria-pressed={id === typed.text}
          onClick={() => typed.set(id)}
        >
          {id}
        </button>
      ))}
      {offered.length > MAX_OFFERED && <small>Type to find the others.</small>}
    </fieldset>
  )
}
