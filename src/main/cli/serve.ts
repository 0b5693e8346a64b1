import { homeFolder } from '../engine/index.ts'
import { EXIT } from './exit-status.ts'
import { remark } from './terminal.ts'

const STOP_REPORTS = {
  none: 'No server is running.',
  stopped: 'The server has stopped.',
  killed: 'The server did not stop when asked, and was killed. Nothing that it stored is lost.',
}

/** Leaves the folder that the command was given in, which may be deleted or unmounted later. */
function findHomeAndLeave(): string {
  const home = homeFolder(process.env)
  process.chdir('/')
  return home
}

export async function serveCommand({ stop }: { stop?: boolean }): Promise<number> {
  const home = findHomeAndLeave()
  if (stop) {
    const { stopServer } = await import('../server/stop.ts')
    remark('dim', STOP_REPORTS[await stopServer(home)])
  } else {
    const { serve } = await import('../server/serve.ts')
    await serve(home, process.env)
  }
  return EXIT.completed
}

export async function relayCommand(): Promise<number> {
  const { relay } = await import('../server/relay.ts')
  await relay(findHomeAndLeave(), process.env, { input: process.stdin, output: process.stdout })
  return EXIT.completed
}
