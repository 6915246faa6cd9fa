// The least that a gateway can do: pass each request and its answer on, unread, over kept connections.
import { createServer, request } from 'node:http';

const [upstream] = process.argv.slice(2);

const server = createServer((incoming, outgoing) => {
  const onward = request(upstream, { method: incoming.method, headers: incoming.headers }, (answer) =>
    answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
  );
  incoming.pipe(onward);
}).listen(0, '127.0.0.1', () => console.log(JSON.stringify({ url: `http://127.0.0.1:${server.address().port}` })));
