// Sends signed webhooks with the official SDK's emitter, 16 at a time, and prints how many went out a second.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { createWebhookEmitter } from '@adcp/sdk/server';

const WARM_UP = 5000;

const { url, count, payload } = JSON.parse(process.argv[2]);
const jwk = generateKeyPairSync('ed25519').privateKey.export({ format: 'jwk' });
const privateKey = { ...jwk, kid: 'peer', alg: 'EdDSA', use: 'sig', key_ops: ['sign'], adcp_use: 'request-signing' };
// It refuses to run without a store in production.
process.env.NODE_ENV = 'development';
const emitter = createWebhookEmitter({ signerKey: { keyid: 'peer', alg: 'ed25519', privateKey }, fetch });

async function send(total) {
  let left = total;
  const sender = async () => {
    while (left-- > 0) {
      const { delivered, errors } = await emitter.emit({ url, payload, delivery_id: randomUUID() });
      if (!delivered) throw new Error(errors.join());
    }
  };
  const began = performance.now();
  await Promise.all(Array.from({ length: 16 }, sender));
  return total / ((performance.now() - began) / 1000);
}

await send(WARM_UP);
console.log(JSON.stringify({ perSecond: await send(count) }));
