/** The command line's entry. Each command's code is loaded only when it is called. */

import { Command, CommanderError, InvalidArgumentError, Option } from 'commander'
import manifest from '../../../package.json' with { type: 'json' }
import { messageOf, UserError } from '../../shared/errors.ts'
import { APPROVAL_MODES } from '../../shared/model/approvals.ts'
import { EFFORTS } from '../../shared/model/models.ts'
import { EXIT, exitStatusOfError } from './exit-status.ts'
import { looksForHostFlag, setHost } from './target.ts'
import { flushOutput, printError } from './terminal.ts'

let status: number = EXIT.completed

/** Makes an action of a command that resolves to its exit status. */
const action =
  <Args extends unknown[]>(load: () => Promise<(...args: Args) => Promise<number>>) =>
  async (...args: Args) => {
    status = await (await load())(...args)
  }

const collect = (value: string, earlier: string[] = []) => [...earlier, value]

function count(value: string): number {
  if (/^[1-9]\d*$/.test(value)) return Number(value)
  throw new InvalidArgumentError('Give a whole number from 1.')
}

const ONLY_HERE: Record<string, string> = {
  reprise: 'The app shows every host by itself. Give --host a command, such as list.',
  serve: 'A host starts its server when it is needed. To stop it, run reprise serve --stop there.',
  relay: '--host does not go with relay, which is what a host runs for it.',
  acp: "An editor's files are on its own machine, so --host does not go with acp.",
}

function chooseHost(name: string | undefined, command: Command): void {
  if (name === undefined) return
  const refusal = ONLY_HERE[command.name()]
  if (refusal) throw new UserError(refusal)
  setHost(name)
}

const withRunFlags = (command: Command) =>
  command
    .option('--dir <folder>', 'the project folder (default: here; a resumed session keeps its own)')
    .option('--model <id>', 'the model to use')
    .option('--provider <name>', 'one of the "providers" in the settings, or anthropic')
    .addOption(new Option('--effort <level>', 'how hard the model thinks').choices(EFFORTS))
    .addOption(new Option('--approve <mode>', 'what runs without asking').choices(APPROVAL_MODES))
    .option(
      '--allow <rule>',
      'run this unasked in the session: "Bash(npm test *)" (repeatable)',
      collect,
    )
    .option('--deny <rule>', 'never run this in the session: "Read(./.env)" (repeatable)', collect)
    .option('--unattended', 'deny a call that would ask, and go on')
    .option('--wait', 'wait out a usage limit or an outage, for up to a day')
    .option('--until <command>', 'complete only once this command exits 0')
    .option('--no-until', "take the session's --until away")
    .option(
      '--attach <file>',
      'attach an image, a PDF or a text file; - is standard input (repeatable)',
      collect,
    )
    .option('--worktree', 'work in a git worktree and branch of its own')
    .option('--branch <name>', "the worktree's new branch (default: reprise/<id>)")
    .option('--base <ref>', 'where the worktree starts (default: what is checked out)')
    .option('--program <file>', 'a prompt program, run again before every step')
    .option('--json', 'print one JSON event a line')
    .addOption(new Option('--result', 'print only the final answer').conflicts('json'))

const program = new Command('reprise')
  .description('A workspace for coding agents that survives any interruption.')
  .version(manifest.version)
  .exitOverride()
  .configureOutput({ outputError: (text) => printError(text.replace(/^error: /, '').trim()) })
  .configureHelp({ showGlobalOptions: true })
  .hook('preAction', (root, command) => chooseHost(root.opts().host, command))
  .argument('[folder]', 'open the app, on this folder if one is given')
  .addOption(new Option('--or-demo', 'run the demo where the app cannot open').hideHelp())
  .action(action(async () => (await import('./open-app.ts')).openApp))

withRunFlags(program.command('run'))
  .description('run one prompt to its end, without a window')
  .argument('[prompt...]', 'what to do; - reads it from standard input')
  .addOption(
    new Option('--demo', 'watch a scripted model fix a test; needs no prompt and no key').conflicts(
      ['attach', 'worktree', 'branch', 'base', 'program'],
    ),
  )
  .action(action(async () => (await import('./run.ts')).runCommand))

withRunFlags(program.command('resume'))
  .description('resume a paused session, or add a message to any session')
  .argument('[id]', 'the session, from `reprise list`')
  .argument('[message...]', 'a message to add; - reads it from standard input')
  .option('--last', "this folder's most recent session, in place of the id")
  .option('--queue', 'if the session is running elsewhere, queue the message for it')
  .action(action(async () => (await import('./run.ts')).resumeCommand))

withRunFlags(program.command('approve'))
  .description('allow the waiting call once, or accept the waiting plan, and go on')
  .argument('<id>', 'the session')
  .option('--all', 'also the later calls that wait with it')
  .action(action(async () => (await import('./answer.ts')).approveCommand))

withRunFlags(program.command('deny'))
  .description('deny the waiting call and the rest of its reply, and go on')
  .argument('<id>', 'the session')
  .argument('[reason...]', 'what to tell the agent')
  .action(action(async () => (await import('./answer.ts')).denyCommand))

program
  .command('attach')
  .description('follow a run to its end, wherever it is running; Ctrl+C only detaches')
  .argument('<id>', 'the session')
  .option('--json', 'print one JSON event a line')
  .addOption(new Option('--result', 'print only the final answer').conflicts('json'))
  .action(action(async () => (await import('./attach.ts')).attachCommand))

program
  .command('stop')
  .description('stop a session, wherever it is running')
  .argument('<id>', 'the session')
  .action(action(async () => (await import('./sessions.ts')).stopCommand))

program
  .command('jobs')
  .description("list a session's background jobs, print the log of one, or stop it")
  .argument('<id>', 'the session')
  .argument('[job]', 'the number of a job', count)
  .option('--stop', 'end that job and all that it started')
  .option('--json', 'print the list as a JSON array')
  .action(action(async () => (await import('./jobs.ts')).jobsCommand))

program
  .command('delete')
  .description('delete a session, and its worktree unless that holds work')
  .argument('<id>', 'the session')
  .option('--yes', 'delete without asking')
  .action(action(async () => (await import('./clean-up.ts')).deleteCommand))

program
  .command('locate')
  .description("reconnect sessions to a project's folder or a worktree that was moved")
  .argument('<id>', 'one of the sessions')
  .argument('[folder]', 'the new place (not needed after git worktree move)')
  .action(action(async () => (await import('./clean-up.ts')).locateCommand))

program
  .command('list')
  .description('list the sessions, the most recent first')
  .option('--all', 'with their sub-agents')
  .option('--json', 'print a JSON array')
  .action(action(async () => (await import('./sessions.ts')).listCommand))

program
  .command('search')
  .description('find text in the messages, tool calls and titles of all sessions')
  .argument('<text...>', 'words that must all be in one message')
  // A flag such as --force is a fair thing to look for.
  .allowUnknownOption()
  .option('--dir <folder>', 'only in this workspace')
  .option('--limit <count>', 'how many of the newest matches', '200')
  .option('--json', 'print a JSON array of sessions, each with its matches')
  .action(action(async () => (await import('./search.ts')).searchCommand))

program
  .command('export')
  .description("print a session's transcript")
  .argument('<id>', 'the session')
  .addOption(
    new Option('--format <format>', 'the format').choices(['json', 'markdown']).default('markdown'),
  )
  .action(action(async () => (await import('./sessions.ts')).exportCommand))

program
  .command('import')
  .description('import a session of Claude Code, Codex or pi, and print its id')
  .argument('[file...]', "the session's .jsonl file")
  .addOption(new Option('--list', 'list the histories on this machine').conflicts('dir'))
  .option('--dir <folder>', 'the project folder (default: its own; here if that is gone)')
  .option('--json', 'print the list, or a report for each file, as JSON')
  .action(action(async () => (await import('./import.ts')).importCommand))

program
  .command('commit')
  .description("commit a session's own changes")
  .argument('<id>', 'the session')
  .option('-m, --message <message>', 'the commit message (default: the model writes one)')
  .action(action(async () => (await import('./commit.ts')).commitCommand))

program
  .command('merge')
  .description("commit a session's own changes, then merge its worktree into its base")
  .argument('<id>', 'the session')
  .option('-m, --message <message>', 'the commit message (default: the model writes one)')
  .option('--squash', 'put all of it on the base as one commit')
  .action(action(async () => (await import('./commit.ts')).mergeCommand))

program
  .command('diff')
  .description('print what a session changed, as a unified diff')
  .argument('<id>', 'the session')
  .addOption(
    new Option('--scope <scope>', "the session's own work, or anyone's")
      .choices(['session', 'run', 'uncommitted', 'base'])
      .default('session'),
  )
  .action(action(async () => (await import('./diff.ts')).diffCommand))

program
  .command('rewind')
  .description("take back a session's last prompts, and what it did to the files since")
  .argument('<id>', 'the session')
  .option('--prompts <n>', 'go back to just before the n-th last prompt (default: 1)', count)
  .addOption(
    new Option('--only <part>', 'leave the other as it is').choices(['files', 'conversation']),
  )
  .option('--also <path>', 'take back this file too, though it is in doubt (repeatable)', collect)
  .addOption(
    new Option('--undo <mark>', 'undo the rewind that printed this mark').conflicts('prompts'),
  )
  .option('--yes', 'go ahead without asking; what is in doubt stays')
  .action(action(async () => (await import('./rewind.ts')).rewindCommand))

program
  .command('fork')
  .description('copy a session, and print the id of the copy')
  .argument('<id>', 'the session')
  .option('--prompts <n>', 'only up to just before the n-th last prompt', count)
  .option('--worktree', 'work in a new worktree, with the files of that time')
  .action(action(async () => (await import('./rewind.ts')).forkCommand))

program
  .command('trust')
  .description("review and trust a workspace's programs, MCP servers, hooks and settings")
  .argument('[folder]', 'the workspace (default: here)')
  .option('--personal', 'your own Claude Code set-up, in place of a workspace')
  .option('--yes', 'trust what is shown without asking')
  .addOption(new Option('--revoke', 'withdraw all trust from it').conflicts('yes'))
  .action(action(async () => (await import('./trust.ts')).trustCommand))

const mcp = program.command('mcp').description('list MCP servers, and sign in to them')
const withDir = (command: Command) =>
  command.option('--dir <folder>', 'the workspace whose .mcp.json counts too (default: here)')

withDir(mcp.command('list', { isDefault: true }))
  .description('list the servers, and try those that have an address')
  .option('--json', 'print a JSON array')
  .action(action(async () => (await import('./mcp.ts')).listCommand))

withDir(mcp.command('login'))
  .description('sign in to a server, for the command line and the app')
  .argument('<name>', 'the server')
  .option('--no-browser', 'only print the address of the page')
  .action(action(async () => (await import('./mcp.ts')).loginCommand))

withDir(mcp.command('logout'))
  .description("forget a server's tokens")
  .argument('<name>', 'the server')
  .action(action(async () => (await import('./mcp.ts')).logoutCommand))

program
  .command('serve')
  .description('run the engine without a window, on a socket in REPRISE_HOME')
  .option('--stop', 'end the server that is running')
  .action(action(async () => (await import('./serve.ts')).serveCommand))

program
  .command('relay')
  .description('join standard input and output to the server, starting it if none runs')
  .action(action(async () => (await import('./serve.ts')).relayCommand))

program
  .command('acp')
  .description('be an Agent Client Protocol agent for an editor, on standard input and output')
  .action(async () => (await import('../acp/index.ts')).runAgent())

program
  .command('doctor')
  .description('check the settings, key, endpoint, database and tools')
  .option('--provider <name>', 'try this provider in place of the default one')
  .option('--model <id>', 'try this model')
  .action(action(async () => (await import('./doctor.ts')).doctorCommand))

try {
  // Commander would count the arguments differently where Electron stands in for Node.
  const args = process.argv.slice(2)
  if (!(await looksForHostFlag(args))) {
    program.option('--host <name>', 'work on one of the "hosts" in the settings')
  }
  await program.parseAsync(args, { from: 'user' })
} catch (error) {
  if (error instanceof CommanderError) {
    status = error.exitCode === 0 ? EXIT.completed : EXIT.usage
  } else {
    printError(messageOf(error))
    status = exitStatusOfError(error)
  }
}
process.exit((await flushOutput()) ? status : EXIT.error)
