import { reportDamage } from '../sessions/damage-report.ts'
import { type Engine, openEngine } from '../sessions/engine.ts'
import { homeFolder } from '../settings/home.ts'
import { remark } from './terminal.ts'

export async function withEngine<Result>(
  work: (engine: Engine) => Promise<Result>,
): Promise<Result> {
  const engine = await openEngine({ home: homeFolder(process.env), env: process.env, face: 'cli' })
  engine.on((event) => event.type === 'alert' && remark('yellow', event.message))
  return reportDamage(engine)
    .then(() => work(engine))
    .finally(() => engine.close())
}
