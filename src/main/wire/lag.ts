/** Tells a link that is slow or silent from a call that only takes long. */

/** A call that is open for this long has the link tested. */
const SUSPECT_MS = 500
const PROBE_MS = 1500

/** Gives the function that watches a call. `probe` is one that the peer answers at once. */
export function watchLag(probe: () => Promise<unknown>, onLag: (isLagging: boolean) => void) {
  let isProbing = false

  async function test(): Promise<void> {
    if (isProbing) return
    isProbing = true
    let isLate = false
    const timer = setTimeout(() => onLag((isLate = true)), PROBE_MS).unref()
    // A refusal is an answer too, and a connection that has ended lags no more.
    await probe().catch(() => {})
    clearTimeout(timer)
    isProbing = false
    if (isLate) onLag(false)
  }

  return <Result>(call: Promise<Result>): Promise<Result> => {
    const timer = setTimeout(() => void test(), SUSPECT_MS).unref()
    const settled = () => clearTimeout(timer)
    call.then(settled, settled)
    return call
  }
}
