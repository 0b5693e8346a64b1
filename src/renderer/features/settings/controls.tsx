/** Rows that each show one key of settings.json, and save it as soon as it changes. */

import { type ComponentProps, useEffect, useEffectEvent, useRef, useState } from 'react'
import { messageOf } from '../../../shared/errors.ts'
import type { Settings } from '../../../shared/model/settings.ts'
import { api } from '../../ipc/api.ts'
import { useAction } from '../../ipc/use-action.ts'
import { useMachineTyped } from '../../stores/machine-typed.ts'
import { loadSettings, useSettingsStore } from '../../stores/settings.ts'
import { type FieldName } from '../../stores/typed.ts'
import { Field, Input, Select, Switch } from '../../ui/fields.tsx'
import { isKey } from '../../ui/keys.ts'
import { useHost } from '../../ui/machine.ts'
import { showError } from '../../ui/toast.tsx'

type KeyFor<Value> = {
  [Key in keyof Settings]-?: Settings[Key] extends Value | undefined ? Key : never
}[keyof Settings]

interface Row<Value> {
  name: KeyFor<Value>
  label: string
  hint?: string
}

function useSetting<Key extends keyof Settings>(name: Key, label: string, hint?: string) {
  const host = useHost()
  const view = useSettingsStore((state) => state.view)
  const variable = view?.overridden[name]
  const save = useAction((value: unknown) => api.at(host).saveSetting({ key: name, value }))
  return {
    value: view?.settings[name],
    save: save.run,
    disabled: Boolean(variable ?? view?.problem),
    field: {
      inline: true,
      label,
      hint: variable ? `Set by ${variable}.` : hint,
      error: save.error,
    },
  }
}

export function SwitchSetting({ name, label, hint }: Row<boolean>) {
  const { value, save, disabled, field } = useSetting(name, label, hint)
  return (
    <Field {...field}>
      {(tie) => <Switch {...tie} checked={value ?? false} disabled={disabled} onChange={save} />}
    </Field>
  )
}

/** The option with an empty value takes the key out of the file. */
export function ChoiceSetting(
  props: Row<string> & {
    options: { value: string; label: string }[]
    /** For a choice that changes more than its own key. */
    save?: (chosen: string) => Promise<unknown>
  },
) {
  const { value, save, disabled, field } = useSetting(props.name, props.label, props.hint)
  return (
    <Field {...field}>
      {(tie) => (
        <Select
          {...tie}
          value={value ?? ''}
          options={props.options}
          disabled={disabled}
          onChange={(chosen) =>
            props.save ? props.save(chosen).catch(showError) : save(chosen || undefined)
          }
        />
      )}
    </Field>
  )
}

type TypedRow<Value> = Row<Value> &
  Pick<ComponentProps<'input'>, 'placeholder' | 'list'> &
  Pick<FieldName, 'secret'>

export const TextSetting = (props: TypedRow<string>) => <TypedSetting {...props} parse={String} />

/** Text that is no number goes as it is, so that the schema says what is wrong with it. */
export const NumberSetting = (props: TypedRow<number>) => (
  <TypedSetting
    {...props}
    parse={(text) => (Number.isFinite(Number(text)) ? Number(text) : text)}
  />
)

/** It is saved however it is left. What was refused, or cut off by a crash, stays to be mended. */
function TypedSetting(props: TypedRow<string | number> & { parse: (text: string) => unknown }) {
  const { name, label, hint, parse, secret, ...input } = props
  const host = useHost()
  const { value, disabled, field } = useSetting(name, label, hint)
  const typed = useMachineTyped({ field: `setting:${name}`, secret }, String(value ?? ''))
  /** Whether the text was there before this field was, and so has not been tried. */
  const [leftOver] = useState(typed.edited ? typed.text : null)
  const [refusal, setRefusal] = useState<{ of: string; message: string }>()
  const isShown = useRef(true)
  /** The text that was typed here since the last attempt to save. */
  const untried = useRef<string>(null)

  function set(text: string): void {
    untried.current = text
    typed.set(text)
  }

  async function save(text: string | null): Promise<void> {
    if (text === null) return
    untried.current = null
    try {
      await api
        .at(host)
        .saveSetting({ key: name, value: text.trim() ? parse(text.trim()) : undefined })
      await loadSettings(host)
      if (untried.current === null) typed.clear()
    } catch (error) {
      setRefusal({ of: text, message: messageOf(error) })
      if (!isShown.current) showError(`“${label}” was not saved. ${messageOf(error)}`)
    }
  }

  // A field that is taken off the screen gets no blur.
  const leave = useEffectEvent(() => void save(untried.current))
  useEffect(() => {
    isShown.current = true
    return () => {
      isShown.current = false
      leave()
    }
  }, [])

  const refused = refusal?.of === typed.text ? `Not saved. ${refusal.message}` : null
  const stillApplies = value === undefined ? '' : `, so ${value} still applies`
  const unsaved =
    leftOver === typed.text ? `Not saved yet${stillApplies}. Press Enter to save it.` : null
  return (
    <Field {...field} error={typed.edited ? (refused ?? unsaved) : null}>
      {(tie) => (
        <Input
          {...tie}
          {...input}
          typed={{ text: typed.text, set }}
          disabled={disabled}
          onBlur={() => save(untried.current)}
          onKeyDown={(event) => {
            if (isKey(event, 'Enter') && typed.edited) void save(typed.text)
            if (isKey(event, 'Escape')) void save(untried.current)
          }}
        />
      )}
    </Field>
  )
}
