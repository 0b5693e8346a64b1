/** Skills are listed to the model by name and description. It reads one when it needs it. */

import { basename, dirname, join } from 'node:path'
import { messageOf } from '../../../shared/errors.ts'
import type { Skill } from '../../../shared/model/context.ts'
import type { NewEntry } from '../../../shared/model/entries.ts'
import type { History } from '../../../shared/model/history.ts'
import { oneLine } from '../../../shared/text.ts'
import { shellsIn } from './command-text.ts'
import { contextSource, tagged } from './context-message.ts'
import { cachedByStat, cachedNames, digestOf } from '../system/file-cache.ts'
import { type ContextFolders, firstOfEachName, readMarkdown, toolPath } from './folders.ts'
import { firstParagraph, flagIn, otherKeys, phraseIn, splitFrontMatter } from './front-matter.ts'

const MAX_SKILLS = 200
const MAX_HEAD_BYTES = 16 * 1024
const MAX_DESCRIPTION_CHARS = 1024

const source = contextSource<{ digest: string }>('skills')
const foldersIn = cachedNames(/^[^.]/)
const skillFilesIn = cachedNames(/^skill\.md$/i)

const KEYS = [
  'name',
  'description',
  'whentouse',
  'argumenthint',
  'compatibility',
  'disablemodelinvocation',
  'userinvocable',
]

interface SkillFile extends Skill {
  /** The keys that it has in vain. */
  ignored?: string[]
  problem?: string
}

/** Also those that are hidden by another of their name, or cannot be read. The nearest first. */
export async function skillFiles({
  home,
  user,
  folder,
  fromRoot,
}: ContextFolders): Promise<SkillFile[]> {
  const shelvesOf = (parent: string) =>
    ['.agents', '.claude'].map((name) => join(parent, name, 'skills'))
  const inProject = fromRoot.toReversed().flatMap(shelvesOf)
  const skills: SkillFile[] = []
  for (const shelf of new Set([...inProject, join(home, 'skills'), ...shelvesOf(user)])) {
    const scope = inProject.includes(shelf) ? 'project' : 'user'
    for (const name of (await foldersIn(shelf)).slice(0, MAX_SKILLS)) {
      const [file] = await skillFilesIn(join(shelf, name))
      if (!file) continue
      const path = join(shelf, name, file)
      const head = await headOf(path)
      if (head) skills.push({ ...head, scope, path: toolPath(folder, path) })
    }
  }
  const problem = `At most ${MAX_SKILLS} skills are used.`
  const beyond = firstOfEachName(skills).slice(MAX_SKILLS)
  return skills.map((skill) => (beyond.includes(skill) ? { ...skill, problem } : skill))
}

export const findSkills = async (folders: ContextFolders): Promise<Skill[]> =>
  firstOfEachName((await skillFiles(folders)).filter(({ problem }) => !problem))

const headOf = cachedByStat(async (path): Promise<Omit<SkillFile, 'scope' | 'path'>> => {
  const file = await readMarkdown(path, MAX_HEAD_BYTES).catch(messageOf)
  const head = await splitFrontMatter(typeof file === 'string' ? '' : file.text)
  const about = [
    phraseIn(head, 'description') ?? firstParagraph(head.body),
    phraseIn(head, 'whentouse'),
  ]
  const hint = phraseIn(head, 'argumenthint')
  return {
    name: oneLine(phraseIn(head, 'name') ?? basename(dirname(path)), 64).replaceAll(' ', '-'),
    description: oneLine(about.filter(Boolean).join(' '), MAX_DESCRIPTION_CHARS),
    ...(hint && { hint: oneLine(hint, 100) }),
    listed: flagIn(head, 'disablemodelinvocation') !== true,
    callable: flagIn(head, 'userinvocable') !== false,
    ignored: [...otherKeys(head, KEYS), ...(shellsIn(head.body).length > 0 ? ['!`command`'] : [])],
    ...(typeof file === 'string' && { problem: file }),
  }
})

export function skillEntries(skills: readonly Skill[], sent: History): NewEntry[] {
  const lines = skills
    .filter((skill) => skill.listed)
    .map(({ name, description, path }) => `- ${name} (${path}): ${description}`)
  const told = source.statesIn(sent).at(-1)
  if (!told && lines.length === 0) return []
  const digest = digestOf(lines)
  if (digest === told?.digest) return []
  if (lines.length === 0) {
    return [source.message('Skills removed', 'The skills listed earlier are gone.', { digest })]
  }
  const introduction = `${told ? 'The skills have changed. ' : ''}Each of these skills holds instructions for one kind of task. When a task matches one, or the user names it, first read its file and then follow it. Paths in it are relative to its folder.`
  return [
    source.message(
      told ? 'Skills changed' : 'Skills',
      `${introduction}\n${tagged('skills', lines.join('\n'))}`,
      { digest },
    ),
  ]
}
