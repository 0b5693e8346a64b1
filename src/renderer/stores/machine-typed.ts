import { useHost } from '../ui/machine.ts'
import { type FieldName, type Typed, useTyped } from './typed.ts'

/** For a field about the machine in view, so that what was typed for one never turns up for another. */
export function useMachineTyped(name: FieldName, initial?: string): Typed {
  const host = useHost()
  const field = host === undefined ? name.field : `on:${host}:${name.field}`
  return useTyped({ ...name, field }, initial)
}
