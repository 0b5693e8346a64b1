import { create } from 'zustand'

/** The person's home directory. */
export const useUserFolder = create<string>(() => '')

/** A path as a shell would show it, with `~` for the home directory. */
export function useShortPath(path: string): string {
  const home = useUserFolder()
  return home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path
}
