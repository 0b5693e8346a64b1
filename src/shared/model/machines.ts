/** The app shows several machines at once. It alone says where a thing is: no engine sets `host`. */
export interface OnHost {
  /**
   * A name from the `hosts` setting. Absent for this machine.
   * @internal
   */
  host?: string
}

export const onThisMachine = <Thing extends OnHost>(things: readonly Thing[]): Thing[] =>
  things.filter(({ host }) => host === undefined)
