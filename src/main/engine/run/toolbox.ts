/** A run's tools, and the stored list of them that its requests carry. */

import { join } from 'node:path'
import { AGENT_TOOL } from '../../../shared/model/children.ts'
import { endingOf } from '../../../shared/model/endings.ts'
import { noticeEntry, type Setup, type ToolSpec } from '../../../shared/model/entries.ts'
import {
  currentPrompt,
  type History,
  isModelReply,
  noticesOf,
  setupOf,
} from '../../../shared/model/history.ts'
import { ignoredByGit } from '../changes/git/ignored.ts'
import { findAgentTypes } from '../context/agent-types.ts'
import { hooksLeftOut } from '../context/hook-sources.ts'
import { sandboxEntries } from '../context/sandbox-rules.ts'
import { contextFoldersOf, systemPromptFor } from '../context/situation.ts'
import { instructionEntries } from '../mcp/instructions.ts'
import { toolsOf } from '../mcp/pool.ts'
import type { McpServer } from '../mcp/server.ts'
import { isMcpSpec } from '../mcp/specs.ts'
import { toolsOfServer } from '../mcp/tool.ts'
import { offersTool } from '../permissions/child-rights.ts'
import { createSandbox, type Sandbox } from '../permissions/sandbox/sandbox.ts'
import { boundary, stillSent } from '../policy/boundaries.ts'
import { withoutLargeBounds } from '../policy/schema-bounds.ts'
import { createLocalRuntime } from '../runtime/local-runtime.ts'
import { fetchFor } from '../system/network.ts'
import { untilAborted } from '../system/until-aborted.ts'
import { builtInTools } from '../tools/built-in.ts'
import type { ToolHost } from '../tools/define.ts'
import { outputFolderOf } from '../tools/output.ts'
import type { Tool } from '../tools/tool.ts'
import { currentModel } from './models.ts'
import type { Run } from './run.ts'
import { type Rulebook, rulebookFor } from '../permissions/rulebook.ts'
import { type Shown, wasRedactedIn } from '../permissions/secrets.ts'
import { lastSeen } from './seen-files.ts'
import { withoutRefused } from './tool-repairs.ts'
import { reviewWebSearch, serverToolsFor } from './web-search.ts'

/** As much of a run as it takes to prepare a call and to decide on it. */
export type ToolContext = Pick<
  Run,
  'engine' | 'session' | 'settings' | 'history' | 'redact' | 'signal'
>

export function rulesOf({
  engine,
  session,
  settings,
  history,
}: Pick<ToolContext, 'engine' | 'session' | 'settings'> & { history?: History }): Rulebook {
  const { home, env } = engine
  return rulebookFor(
    engine,
    session,
    createLocalRuntime({ folder: session.folder, home, env, settings }),
    history,
  )
}

export const isUnattended = ({ engine, session }: Pick<ToolContext, 'engine' | 'session'>) =>
  engine.attendance.isUnattended(session.id) || session.child?.restrictions.neverAsks === true

export const sandboxOf = (run: ToolContext) =>
  createSandbox(run.engine, () => run.session, outputFolderOf(run.engine.home, run.session.id))

/** Tells the model of the sandbox, whenever the mode or the sandbox has changed. */
export async function explainSandbox(run: Run, sandbox: Sandbox): Promise<void> {
  const rules = await untilAborted(sandbox.rules(), run.signal)
  await run.append(...sandboxEntries(rules, stillSent(run.history)))
}

export const shownIn = ({ redact, history }: ToolContext): Shown => ({
  redact,
  wasRedacted: (line) => wasRedactedIn(history, line),
})

export const createBuiltIns = (run: ToolContext): Tool[] => builtInTools(toolHostOf(run))

export function toolHostOf(run: ToolContext): ToolHost {
  const { engine, session, settings } = run
  const { home, env } = engine
  const onNotice = (message: string) => engine.alert(message, session.id)
  const sandbox = sandboxOf(run)
  const runtime = createLocalRuntime({ folder: session.folder, home, env, settings, onNotice })
  return {
    sandbox,
    runtime,
    home,
    sessionId: session.id,
    // A child's jobs end with it.
    jobs: session.child ? { ...engine.jobs, outliveRuns: false, canWake: false } : engine.jobs,
    agentTypes: () => findAgentTypes(contextFoldersOf(engine, session)),
    history: run.history,
    fetch: fetchFor(settings, env),
    ...shownIn(run),
    rules: () => rulesOf(run),
    readable: [join(home, 'skills'), '~/.agents/skills', '~/.claude/skills', sandbox.temp],
    lastSeen: (path) => lastSeen(run.history, path),
    ignoredByGit: () => ignoredByGit(runtime.folder, env),
  }
}

/** The tools that a run can call right now. */
export interface Toolbox {
  builtIn(): Tool[]
  /** Waits for MCP servers that are starting. */
  all(): Promise<Tool[]>
}

export function createToolbox(run: Run): Toolbox {
  let builtIns: Tool[] | undefined
  const offered = (tools: Tool[]) => tools.filter(({ spec }) => isOffered(run, spec.name))
  const builtIn = () => offered((builtIns ??= createBuiltIns(run)))
  return { builtIn, all: async () => [...builtIn(), ...offered(await mcpTools(run))] }
}

/** A session from before there were children has never been told what one is. */
function isOffered({ session, history }: Run, name: string): boolean {
  const setup = name === AGENT_TOOL ? setupOf(history) : undefined
  const isKnown = !setup || setup.tools.some((tool) => tool.name === name)
  return isKnown && offersTool(session, name)
}

const mcpServersOf = async ({ engine, session, settings }: Run) =>
  session.child?.restrictions.onlyReads ? [] : engine.mcp.serversOf(session, settings)

async function mcpTools(run: Run): Promise<Tool[]> {
  const { engine, session, redact } = run
  const servers = await mcpServersOf(run)
  if (servers.length === 0) return []
  const outputs = { home: engine.home, sessionId: session.id, redact }
  const tools = await untilAborted(toolsOf(servers, outputs), run.signal)
  await reportUnavailable(run, servers)
  return tools
}

/** Passes on the instructions of the servers whose tools the session has, when they are new to it. */
export async function explainServers(run: Run): Promise<void> {
  const sent = new Set(
    setupOf(run.history)
      ?.tools.filter(isMcpSpec)
      .map(({ name }) => name),
  )
  if (sent.size === 0) return
  const outputs = { home: run.engine.home, sessionId: run.session.id, redact: run.redact }
  const entries = (await mcpServersOf(run)).flatMap((server) => {
    const offers = server.start()
    const news = instructionEntries(server.name, offers.instructions, stillSent(run.history))
    const isInUse = () =>
      toolsOfServer(server, offers, outputs).some(({ spec }) => sent.has(spec.name))
    return news.length > 0 && isInUse() ? news : []
  })
  await run.append(...entries)
}

/** Says once in each prompt which servers' tools the agent has to do without. */
async function reportUnavailable(run: Run, servers: McpServer[]): Promise<void> {
  const warnings = servers
    .map((server) => server.status())
    .filter(({ state, tools }) => state !== 'ready' && state !== 'off' && tools.length === 0)
    .map(
      ({ name, error }) =>
        `The MCP server ${name} is not available. ${error ?? 'It is still starting.'}`,
    )
  await warnOnce(run, warnings)
}

/** Says once in each prompt which restrictions could not be read. */
export async function reportBrokenRules(run: Run): Promise<void> {
  await warnOnce(
    run,
    rulesOf(run).problems.map((problem) => `${problem} Until that is mended, every call asks.`),
  )
}

/** Says once in a session which of its hooks cannot run. */
export async function reportHooksLeftOut(run: Run): Promise<void> {
  if (!run.session.child) await warnOnce(run, hooksLeftOut(run.engine, run.session), run.history)
}

export async function warnOnce(run: Run, messages: string[], within = currentPrompt(run.history)) {
  const said = noticesOf(within, 'warning').map(({ message }) => message)
  const warnings = messages.map(run.redact).filter((message) => !said.includes(message))
  await run.append(...warnings.map((message) => noticeEntry({ type: 'warning', message })))
}

export const specsOf = (tools: readonly Tool[]): ToolSpec[] =>
  tools.map(({ spec }) => withoutLargeBounds(spec))

/** Stores the system prompt and the tool list before a session's first request. */
export async function ensureSetup(run: Run, toolbox: Toolbox): Promise<void> {
  const rules = () => rulesOf(run)
  await reviewWebSearch(run, rules)
  const stored = setupOf(run.history)
  if (stored) return updateTools(run, toolbox, stored)
  const tools = specsOf(await toolbox.all())
  const { folder } = run.session
  const serverTools = await serverToolsFor(run, rules)
  const { provider, model } = await currentModel(run)
  await run.append({
    kind: 'setup',
    system: systemPromptFor(folder),
    folder,
    tools,
    serverTools,
    ...(provider.takesEagerInput(model.id) && { eagerInput: true }),
  })
}

/** Follows the MCP servers. A new wording of a built-in tool is not worth a session's cache. */
async function updateTools(run: Run, toolbox: Toolbox, stored: Setup): Promise<void> {
  // A server that paused its own tool call takes nothing new until it has finished that.
  if (endingOf(run.history.findLast(isModelReply)) === 'paused') return
  const tools = withoutRefused(run, stored, specsOf(await toolbox.all()))
  // Earlier versions stored large bounds, which is no change of the servers.
  const before = stored.tools.filter(isMcpSpec).map(withoutLargeBounds)
  if (JSON.stringify(tools.filter(isMcpSpec)) === JSON.stringify(before)) return
  await run.append(
    { ...stored, tools },
    boundary({ type: 'drop_thinking' }, 'The tools of the MCP servers changed.'),
  )
}
