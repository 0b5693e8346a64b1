import { findHome } from '../server/home.ts'
import { EXIT } from './exit-status.ts'
import { remark } from './terminal.ts'

/** EX_TEMPFAIL, so that a supervisor which restarts on failure starts the new version. */
const START_AGAIN = 75

const STOP_REPORTS = {
  none: 'No server is running.',
  stopped: 'The server has stopped.',
  killed: 'The server did not stop when asked, and was killed. Nothing that it stored is lost.',
}

/** Leaves the folder that the command was given in, which may be deleted or unmounted later. */
async function findHomeAndLeave(): Promise<string> {
  const home = await findHome(process.env)
  process.chdir('/')
  return home
}

export async function serveCommand({ stop }: { stop?: boolean }): Promise<number> {
  const home = await findHomeAndLeave()
  if (stop) {
    const { stopServer } = await import('../server/stop.ts')
    remark('dim', STOP_REPORTS[await stopServer(home)])
    return EXIT.completed
  }
  const { serve } = await import('../server/serve.ts')
  return (await serve(home, process.env)) === 'updated' ? START_AGAIN : EXIT.completed
}

export async function relayCommand(): Promise<number> {
  const { relay } = await import('../server/relay.ts')
  const home = await findHomeAndLeave()
  await relay(home, process.env, { input: process.stdin, output: process.stdout })
  return EXIT.completed
}
