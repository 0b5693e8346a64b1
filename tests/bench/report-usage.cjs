// Preloaded into a measured process: reports its CPU time and peak memory on descriptor 3.
const { existsSync, readFileSync, writeSync } = require('node:fs')
const { isMainThread } = require('node:worker_threads')

const MS_PER_TICK = 10

/** The CPU time of the children that it waited for, which only Linux tells. */
function childrenMs() {
  if (!existsSync('/proc/self/stat')) return 0
  const fields = readFileSync('/proc/self/stat', 'utf8').split(') ')[1].split(' ')
  return (Number(fields[13]) + Number(fields[14])) * MS_PER_TICK
}

if (isMainThread) {
  process.on('exit', () => {
    const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage()
    writeSync(
      3,
      JSON.stringify({
        cpuMs: (userCPUTime + systemCPUTime) / 1000 + childrenMs(),
        peakMb: maxRSS / 1024,
      }),
    )
  })
}
