// graphile.js DATABASE-URL [ORIGIN CONCURRENCY]: graphile-worker drains its queue of POSTs, with its
// local queue and batched completion on. Without an origin it only installs its schema.
const { Logger, runMigrations, runOnce } = require("graphile-worker");
const { Pool } = require("undici");

const [connectionString, origin, concurrency] = process.argv.slice(2);
const logger = new Logger(() => (level, message) => level === "error" && console.error(message));

async function drain(concurrentJobs) {
  const pool = new Pool(origin, { connections: concurrentJobs });
  async function charge({ url, json }, { job }) {
    const { statusCode, body } = await pool.request({
      method: "POST",
      path: url,
      headers: { "content-type": "application/json", "idempotency-key": job.id },
      body: JSON.stringify(json),
    });
    await body.text();
    if (statusCode !== 200) throw new Error(`status ${statusCode}`);
  }
  const worker = {
    connectionString,
    concurrentJobs,
    maxPoolSize: 10,
    localQueue: { size: Math.max(500, 4 * concurrentJobs) },
    completeJobBatchDelay: 0,
    failJobBatchDelay: 0,
  };
  // The time and CPU that node takes to start and load its modules are left out.
  const [start, cpu] = [performance.now(), process.cpuUsage()];
  await runOnce({ logger, preset: { worker }, taskList: { charge } });
  const { user, system } = process.cpuUsage(cpu);
  console.log(JSON.stringify({ wall_s: (performance.now() - start) / 1e3, cpu_s: (user + system) / 1e6 }));
  await pool.close();
}

origin ? drain(Number(concurrency)) : runMigrations({ connectionString, logger });
