/** All of a set-up that was found, in force or not, and why: for the Context tab and the doctor. */

import { dirname, join, resolve } from 'node:path'
import type { Finding, PersonalOffer } from '../../../shared/model/context.ts'
import { parseHooks } from '../../../shared/model/hooks.ts'
import { problemWith, RULE_LISTS } from '../../../shared/model/rules.ts'
import type { Settings } from '../../../shared/model/settings.ts'
import type { TrustItem } from '../../../shared/model/trust.ts'
import { oneLine, plural } from '../../../shared/text.ts'
import { acceptedFolder, type Person, personalAnswer } from '../permissions/personal.ts'
import { restrictionsAbove, restrictionsOf } from '../permissions/rulebook.ts'
import { SETTINGS_FILE } from '../permissions/trust-items.ts'
import {
  declaredSettings,
  isOfferTrusted,
  reviewWorkspace,
  trustedAllowRules,
} from '../permissions/trust.ts'
import { CLAUDE_FILES, type ClaudeFile, readClaudeSettings } from '../settings/claude.ts'
import { statIfThere } from '../system/file-cache.ts'
import { isInside, settingsPath } from '../system/folders.ts'
import { agentFiles } from './agent-types.ts'
import { countsFromOne } from './command-text.ts'
import { commandFiles, offerOf } from './commands.ts'
import { type ContextFolders, markdownFilesIn, toolPath } from './folders.ts'
import { claudeFilesAbove, findHooks, type FoundHook } from './hook-sources.ts'
import { findInstructions, type Instructions, NO_VISITS } from './instruction-files.ts'
import { personalServers } from './personal-servers.ts'
import { contextFoldersOf } from './situation.ts'
import { findSkills, skillFiles } from './skills.ts'

type Standing = Pick<Finding, 'standing' | 'why'>

const ON: Standing = { standing: 'on' }
const UNTRUSTED: Standing = { standing: 'waiting', why: 'It is off until you trust it.' }
const off = (why: string): Standing => ({ standing: 'off', why })

const unsupported = (name: string, source: string, why: string): Finding => ({
  kind: 'other',
  name,
  source,
  standing: 'unsupported',
  why,
})

export async function listFindings(
  person: Person,
  folders: ContextFolders,
  settings: Settings,
  instructions: Instructions,
): Promise<Finding[]> {
  const { home, workspace } = folders
  const accepted = acceptedFolder(person)
  const found = [
    ...instructionFindings(instructions),
    ...(await commandFindings(folders)),
    ...(await skillFindings(folders)),
    ...(await agentFindings(folders)),
    ...findHooks(person, folders, settings).map(hookFinding),
    ...ownFindings(folders, settings),
    ...CLAUDE_FILES.flatMap((name) => {
      const allowing = trustedAllowRules(home, workspace).has(name) ? ON : UNTRUSTED
      return settingsFindings(name, readClaudeSettings(join(workspace, name)), allowing)
    }),
    ...findingsAbove(person, workspace),
    ...(accepted ? personalSettings(accepted) : await unacceptedFindings(person)),
    ...reviewWorkspace(home, workspace).items.flatMap(trustFinding),
    ...foreignFindings(folders),
    ...(await personalServerFindings(person, workspace, settings)),
  ]
  return found.map((finding) => withShortPaths(finding, folders))
}

function withShortPaths(finding: Finding, { user }: ContextFolders): Finding {
  const short = (path: string) => path.replace(join(user, '/'), '~/')
  return { ...finding, name: short(finding.name), source: short(finding.source) }
}

const instructionFindings = ({ files, unused }: Instructions): Finding[] => [
  ...files.map(({ name, text, problem, importedBy }): Finding => ({
    kind: 'instructions',
    name,
    source: importedBy ?? name,
    standing: text ? 'on' : 'off',
    why: problem,
  })),
  ...unused.map(({ name, why }): Finding => ({
    kind: 'instructions',
    name,
    source: name,
    ...off(why),
  })),
]

interface Named {
  name: string
  path: string
  description?: string
  problem?: string
  ignored?: string[]
}

/** Of several with one name, the first that can be read is in force. `ahead` come before them all. */
function namedFindings<Item extends Named>(
  kind: Finding['kind'],
  items: readonly Item[],
  standingOf: (item: Item) => Standing,
  ahead: readonly Named[] = [],
): Finding[] {
  return items.flatMap((item) => {
    const { name, path: source, description, problem, ignored = [] } = item
    const winner = [...ahead, ...items].find(
      (other) => !other.problem && other.name.toLowerCase() === name.toLowerCase(),
    )
    const shown = { kind, name: kind === 'agent' ? name : `/${name}`, source, description }
    if (problem) return { ...shown, ...off(problem) }
    if (winner !== item) return { ...shown, ...off(`${winner?.path} has the same name.`) }
    const why = 'Reprise ignores this, and uses the rest of the file.'
    return [
      { ...shown, ...standingOf(item) },
      ...(ignored.length > 0 ? [unsupported(ignored.join(', '), source, why)] : []),
    ]
  })
}

async function commandFindings(folders: ContextFolders): Promise<Finding[]> {
  const { home, workspace, folder } = folders
  const skills = (await findSkills(folders)).filter(({ callable }) => callable)
  return namedFindings(
    'command',
    await commandFiles(folders),
    (command) => {
      const offer = offerOf(command, folder)
      if (offer && !isOfferTrusted(home, workspace, offer)) {
        const why = `It goes without its ${offer.holds?.join(' and ')} until you trust it.`
        return { standing: 'waiting', why }
      }
      const why = 'It uses $1 and not $0. Arguments count from 0, so $1 is the second.'
      return countsFromOne(command.body) ? { ...ON, why } : ON
    },
    [{ name: 'compact', path: 'A built-in command' }, ...skills],
  )
}

const skillFindings = async (folders: ContextFolders) =>
  namedFindings('skill', await skillFiles(folders), ({ listed }) =>
    listed ? ON : { ...ON, why: 'Only you can call it: the model is not told of it.' },
  )

const agentFindings = async (folders: ContextFolders) =>
  namedFindings('agent', await agentFiles(folders), ({ warnings = [] }) => ({
    ...ON,
    why: warnings.join(' ') || undefined,
  }))

const hookFinding = ({ hook, source, command, awaitsTrust, why }: FoundHook): Finding => ({
  kind: 'hook',
  name: hook.matcher ? `${hook.event} (${hook.matcher})` : hook.event,
  description: hook.command,
  source,
  ...(awaitsTrust ? UNTRUSTED : { standing: command ? 'on' : 'off', why }),
})

function ruleFindings(
  source: string,
  rules: Partial<Settings['permissions']>,
  allowing: Standing,
): Finding[] {
  return RULE_LISTS.flatMap((list): Finding[] => {
    const all = [...new Set(rules[list])]
    const sound = all.filter((rule) => !problemWith(rule))
    const listed = {
      name: plural(sound.length, `${list} rule`),
      count: sound.length,
      description: sound.join('\n'),
      ...(list === 'allow' ? allowing : ON),
    }
    const faulty = all.filter(problemWith).map((rule) => ({
      name: oneLine(rule, 80),
      ...off(`${problemWith(rule)}. Until that is mended, every call asks.`),
    }))
    return [...(sound.length > 0 ? [listed] : []), ...faulty].map((each) => ({
      kind: 'rule',
      source,
      ...each,
    }))
  })
}

const leftOutOf = (source: string, sentences: string[]) =>
  sentences.map((why) => unsupported(/"([^"]+)" is/.exec(why)?.[1] ?? source, source, why))

/** What Reprise's own two settings files hold. */
function ownFindings({ home, workspace }: ContextFolders, settings: Settings): Finding[] {
  const declared = declaredSettings(workspace)
  const restrictions = restrictionsOf(workspace).find(({ name }) => name === SETTINGS_FILE)
  const rules = { ...restrictions?.rules, allow: declared.permissions?.allow }
  const allowing = trustedAllowRules(home, workspace).has(SETTINGS_FILE) ? ON : UNTRUSTED
  return [
    ...ruleFindings(settingsPath(home), settings.permissions, ON),
    ...ruleFindings(SETTINGS_FILE, rules, allowing),
    ...leftOutOf(settingsPath(home), parseHooks(settings.hooks).problems),
    ...leftOutOf(SETTINGS_FILE, parseHooks(declared.hooks).problems),
  ]
}

function settingsFindings(source: string, file: ClaudeFile | null, allowing: Standing): Finding[] {
  if (!file) return []
  if ('problem' in file) return [{ kind: 'other', name: source, source, ...off(file.problem) }]
  const why = 'Reprise takes only the permission rules and the hooks from this file.'
  return [
    ...ruleFindings(source, file.permissions, allowing),
    ...leftOutOf(source, [...file.ruleProblems, ...file.hookProblems]),
    ...(file.otherKeys.length > 0 ? [unsupported(file.otherKeys.join(', '), source, why)] : []),
  ]
}

function personalSettings(folder: string): Finding[] {
  const path = join(folder, 'settings.json')
  return settingsFindings(path, readClaudeSettings(path), ON)
}

const TRUST_NAMES: Partial<Record<TrustItem['kind'], string>> = {
  settings: 'Settings',
  check: 'Check',
  mcp: 'MCP servers',
  program: 'Prompt program',
}

/** The other kinds are listed rule by rule and hook by hook. */
function trustFinding({ kind, id, status, problem, effects }: TrustItem): Finding[] {
  const name = TRUST_NAMES[kind]
  const standing = problem ? off(problem) : status === 'trusted' ? ON : UNTRUSTED
  const [source = id] = id.split('#')
  return name ? [{ kind: 'other', name, source, description: effects.join('; '), ...standing }] : []
}

const FOREIGN = [
  '.claude/output-styles',
  '.claude-plugin',
  '.codex',
  '.gemini',
  '.opencode',
  '.cursor',
  '.cursorrules',
  '.windsurfrules',
  '.clinerules',
  '.github/copilot-instructions.md',
  'GEMINI.md',
  'AGENTS.override.md',
]

const foreignFindings = ({ folder, fromRoot, claudeHome }: ContextFolders): Finding[] =>
  fromRoot
    .filter((parent) => parent !== dirname(claudeHome))
    .flatMap((parent) => FOREIGN.map((name) => join(parent, name)))
    .filter((path) => statIfThere(path))
    .map((path) => toolPath(folder, path))
    .map((path) => unsupported(path, path, 'Reprise does not look for this.'))

function findingsAbove(person: Person, workspace: string): Finding[] {
  const restrictions = restrictionsAbove(person, workspace).flatMap(({ name, rules, problem }) =>
    problem
      ? { kind: 'other' as const, name, source: name, ...off(problem) }
      : ruleFindings(name, rules, ON),
  )
  const why = 'From above the folder that you open, only deny and ask rules apply.'
  const rest = claudeFilesAbove(person, workspace).flatMap((source) => {
    const file = readClaudeSettings(join(workspace, source))
    if (!file || 'problem' in file) return []
    const keys = [
      ...(file.hooks.length > 0 ? ['hooks'] : []),
      ...(file.permissions.allow.length > 0 ? ['permissions.allow'] : []),
      ...file.otherKeys,
    ]
    return keys.length > 0 ? unsupported(keys.join(', '), source, why) : []
  })
  return [...restrictions, ...rest]
}

async function personalServerFindings(person: Person, workspace: string, settings: Settings) {
  const { path, names } = await personalServers(person, workspace)
  const why = 'Reprise starts no server from this file. Add it in Settings, or to .mcp.json.'
  return names
    .filter((name) => !Object.hasOwn(settings.mcpServers, name))
    .map((name) => unsupported(`MCP server ${oneLine(name, 80)}`, path, why))
}

/** Null where the person has no such set-up. */
export async function personalOffer(person: Person): Promise<PersonalOffer | null> {
  const { home } = person
  const own = contextFoldersOf(person, { folder: home, workspace: home })
  const { claudeHome: folder, user } = own
  if (!statIfThere(folder)) return null
  const folders = { ...own, personal: folder }
  const isTheirs = ({ path }: { path: string }) => isInside(folder, resolve(home, path))
  const { files } = await findInstructions(folders, NO_VISITS, async () => false)
  const theirs = files.filter(({ about }) => isTheirs({ path: about }))
  const rules = await markdownFilesIn(join(folder, 'rules'))
  const confined = rules.filter((path) => !theirs.some((file) => file.path === path))
  const source = join(folder, 'settings.json')
  const settings = readClaudeSettings(source)
  const hooks = settings && !('problem' in settings) ? settings.hooks : []
  const found = [
    ...instructionFindings({ files: theirs, unused: [] }),
    ...confined.map((name): Finding => ({ kind: 'instructions', name, source: name, ...ON })),
    ...namedFindings('command', (await commandFiles(folders)).filter(isTheirs), () => ON),
    ...namedFindings('agent', (await agentFiles(folders)).filter(isTheirs), () => ON),
    ...hooks.map((hook) => hookFinding({ hook, source, scope: 'user', command: hook.command })),
    ...personalSettings(folder),
  ].map((finding) => withShortPaths(finding, folders))
  if (!found.some(({ kind }) => kind !== 'other')) return null
  return { folder: folder.replace(join(user, '/'), '~/'), answer: personalAnswer(person), found }
}

async function unacceptedFindings(person: Person): Promise<Finding[]> {
  const offer = await personalOffer(person)
  const standing: Standing =
    offer?.answer === 'declined'
      ? off(`You chose not to use ${offer.folder}.`)
      : { standing: 'waiting', why: `It is off until you accept ${offer?.folder}.` }
  return (offer?.found ?? [])
    .filter(({ kind }) => kind !== 'other')
    .map((finding) => ({ ...finding, ...standing }))
}
