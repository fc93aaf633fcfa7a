// Has the fleet run a command 100 times, and watches it: node client.js ACCESS_FILE
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { argv } from "node:process";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

/** @typedef {import("./types/studies.js").ProtoGrpcType & import("./types/files.js").ProtoGrpcType} Protos */
const options = { includeDirs: [`${import.meta.dirname}/../../../proto`], longs: Number, enums: String, defaults: true };
/** @type {unknown} */
const protos = grpc.loadPackageDefinition(loadSync(["jackpot/v1/studies.proto", "jackpot/v1/files.proto"], options));
const { StudyService, FileService } = /** @type {Protos} */ (protos).jackpot.v1;

/** @type {{address: string, ca: string, token: string}} */
const access = JSON.parse(readFileSync(argv[2], "utf8"));
const address = access.address.replace(/^127\.0\.0\.1:/, "localhost:"); // Node's TLS wants a name.
const tls = grpc.credentials.createSsl(Buffer.from(access.ca));
const token = new grpc.Metadata();
token.set("authorization", `Bearer ${access.token}`);
const studies = new StudyService(address, tls);

/** @type {import("./types/jackpot/v1/StudySpec.js").StudySpec} */
const spec = {
  goal: "GOAL_MAXIMIZE",
  budget: { pulls: 100 },
  files: [{ path: "draw.sh", content: Buffer.from("echo $(($1 % $2))") }],
  arms: [{ name: "draw", command: "sh draw.sh {seed} {sides}", grid: [{ key: "sides", values: ["6", "1000"] }] }],
};
await promisify((done) => studies.createStudy({ study: { name: "node", spec } }, token, done))();

let best;
for await (const study of studies.watchStudy({ name: "node" }, token)) {
  best = study.status.best;
  console.error(`${study.status.pulls} pulls, best ${best?.value}`);
}
const parts = await new FileService(address, tls).downloadFile({ sha256: best.solutionSha256 }, token).toArray();
console.log(best.value, Buffer.concat(parts.map((part) => part.data)).toString());
