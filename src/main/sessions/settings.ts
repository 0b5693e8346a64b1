import { UserError } from '../../shared/errors.ts'
import { type Settings, settingsSchema } from '../../shared/settings.ts'
import type { Engine } from './engine.ts'

/** For work that a broken settings file must not hold up. The next run reports what is wrong. */
export function settingsOrDefaults(engine: Engine): Settings {
  try {
    return engine.settings()
  } catch (error) {
    if (error instanceof UserError) return settingsSchema.parse({})
    throw error
  }
}
