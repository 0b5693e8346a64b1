/** A session's mode, model and effort as an editor's pickers. */

import type { SessionConfigOption, SessionModeState } from '@agentclientprotocol/sdk'
import { APPROVAL_MODES, type ApprovalMode } from '../../../shared/model/approvals.ts'
import type { ModelInfo } from '../../../shared/model/models.ts'
import type { SessionOptions } from '../../../shared/model/session.ts'

const MODES: Record<ApprovalMode, { name: string; description: string }> = {
  plan: { name: 'Plan first', description: 'Only reads, until you accept its plan' },
  ask: { name: 'Ask', description: 'Asks before edits and most commands' },
  edits: { name: 'Allow edits', description: 'Edits the workspace without asking' },
  auto: { name: 'Auto', description: 'Edits, and runs commands in a sandbox, without asking' },
  all: { name: 'Allow all', description: 'Runs everything without asking' },
}

export const DEFAULT_EFFORT = 'default'

export interface ModelChoice extends Pick<SessionOptions, 'model' | 'provider'> {
  name: string
}

export const valueOfModel = ({ provider, model }: Omit<ModelChoice, 'name'>): string =>
  provider === null ? model : `${provider}/${model}`

export const modesOf = ({ approve }: SessionOptions): SessionModeState => ({
  currentModeId: approve,
  availableModes: APPROVAL_MODES.map((id) => ({ id, ...MODES[id] })),
})

/** `current` describes the session's model, which need not be among the `listed`. */
export function configOptionsOf(
  options: SessionOptions,
  current: ModelInfo,
  listed: readonly ModelChoice[],
): SessionConfigOption[] {
  const currentValue = valueOfModel(options)
  const isListed = listed.some((choice) => valueOfModel(choice) === currentValue)
  const models = isListed ? listed : [{ ...options, name: current.name }, ...listed]
  const effort = current.efforts.find((each) => each === options.effort) ?? DEFAULT_EFFORT
  const efforts: SessionConfigOption = {
    type: 'select',
    id: 'effort',
    name: 'Effort',
    category: 'thought_level',
    currentValue: effort,
    options: [DEFAULT_EFFORT, ...current.efforts].map((value) => ({ value, name: value })),
  }
  return [
    {
      type: 'select',
      id: 'mode',
      name: 'Approval mode',
      category: 'mode',
      currentValue: options.approve,
      options: APPROVAL_MODES.map((value) => ({ value, ...MODES[value] })),
    },
    {
      type: 'select',
      id: 'model',
      name: 'Model',
      category: 'model',
      currentValue,
      options: models.map((choice) => ({
        value: valueOfModel(choice),
        name: choice.provider === null ? choice.name : `${choice.name} (${choice.provider})`,
      })),
    },
    ...(current.efforts.length > 0 ? [efforts] : []),
  ]
}
