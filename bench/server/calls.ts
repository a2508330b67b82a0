// What the benchmark asks of a server and of its bots.

/** The messages that one client gets and sends. */
export interface Traffic {
  messagesDown: number
  messagesUp: number
}

/** What is played. */
export interface Scenario {
  rooms: number
  /** In each room. */
  players: number
  transport?: 'websocket' | 'webrtc'
  /** Whether the server's process sleeps from one snapshot to the next. */
  dedicated?: boolean
}

/** How a process did while it was measured. */
export interface Load {
  /** CPU time over wall time, for all threads, the kernel's share included. */
  cores: number
  /** Ticks a second in a room, or frames a second of a bot. */
  hertz: number
}

/** What the bots saw. Traffic is for one client and one second. */
export interface Play extends Load {
  traffic: Traffic
  /** All that TCP carried. */
  bytesDown: number
  bytesUp: number
  /** Shots at a head that was drawn in the clear, and those that the server called a hit on that head. */
  shots: number
  headshots: number
}

/** A server's process. */
export interface ServerCalls {
  /** Returns the address of each room. */
  open(scenario: Scenario): Promise<string[]>
  measure(seconds: number): Promise<Load>
  close(): Promise<void>
}

/** The process of a server's bots. */
export interface BotCalls {
  join(addresses: string[], scenario: Scenario): Promise<void>
  measure(seconds: number): Promise<Play>
  leave(): Promise<void>
}

/** Answers the calls of the process that started this one, and ends when it does. */
export function offer(calls: ServerCalls | BotCalls): void {
  process.on('disconnect', () => process.exit())
  process.on('message', async ({ name, values }: { name: keyof typeof calls; values: [number] }) => {
    process.send?.({ answers: name, result: await calls[name](...values) })
  })
}

/** Waits, and returns this process's load meanwhile. `count` gives its ticks so far. */
export async function measureLoad(seconds: number, count: () => number): Promise<Load> {
  const [startMs, cpu, ticks] = [performance.now(), process.cpuUsage(), count()]
  await new Promise((resolve) => setTimeout(resolve, 1000 * seconds))
  const { user, system } = process.cpuUsage(cpu)
  const spanMs = performance.now() - startMs
  return { cores: (user + system) / 1000 / spanMs, hertz: ((count() - ticks) / spanMs) * 1000 }
}
