import type { modelCalls } from '../../../shared/contract/models.ts'
import { chosenModel } from '../../sessions/chosen-model.ts'
import { findSession } from '../../sessions/catalogue.ts'
import { resume } from '../../sessions/commands.ts'
import { raiseLimit } from '../../sessions/run/limits.ts'
import { listModels, switchModel } from '../../sessions/models.ts'
import type { Handlers } from '../handler.ts'

export const modelHandlers: Handlers<typeof modelCalls> = {
  listModels: ({ engine }, provider) => listModels(engine, provider),
  describeModel: ({ engine }, choice) => chosenModel(engine, choice),
  switchModel: ({ engine }, ...args) => switchModel(engine, ...args),

  async raiseLimit({ engine }, id) {
    const { state } = await findSession(engine, id)
    // Resuming already starts a prompt's count of turns again.
    if ('limit' in state && state.limit !== 'maxTurns') {
      await raiseLimit(engine, id, state.limit, state.value * 2)
    }
    await resume(engine, id)
  },
}
