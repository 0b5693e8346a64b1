/**
 * Says whether one more of a host's messages may go to the windows in this second. After a second in
 * which some did not, it calls `makeUp`, which is to give the windows the present state instead.
 */
export function createSluice(perSecond: number, makeUp: () => void): (weight?: number) => boolean {
  let load = 0
  function reopen(): void {
    const hasDropped = load > perSecond
    load = 0
    if (hasDropped) makeUp()
  }
  return (weight = 1) => {
    if (load === 0) setTimeout(reopen, 1000).unref()
    load += weight
    return load <= perSecond
  }
}
