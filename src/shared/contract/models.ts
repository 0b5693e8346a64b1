import * as z from 'zod'
import type { ModelInfo } from '../models.ts'
import { call, id } from './call.ts'

export const modelCalls = {
  /** The models of a provider. Null is the default endpoint. */
  listModels: call(id.nullable()).returns<ModelInfo[]>(),
  switchModel: call(id, z.object({ model: id, provider: id.nullable() })),
  /** Doubles the limit that the session paused at, and goes on. */
  raiseLimit: call(id),
}
