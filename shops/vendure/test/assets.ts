// Keeps assets in memory, and names their addresses as Vendure's asset server does.
import {Readable, Stream} from "node:stream";
import {buffer} from "node:stream/consumers";

import {AssetOptions} from "@vendure/core";
import type {Request, Response} from "express";

const files = new Map<string, Buffer>();

function write(name: string, data: Buffer): Promise<string> {
  files.set(name, data);
  return Promise.resolve(name);
}

function read(name: string): Buffer {
  return files.get(name) ?? Buffer.alloc(0);
}

export const assetOptions: AssetOptions = {
  assetPreviewStrategy: {generatePreviewImage: (_ctx, _type, data) => Promise.resolve(data)},
  assetStorageStrategy: {
    writeFileFromBuffer: write,
    writeFileFromStream: async (name: string, data: Stream) => write(name, await buffer(data as Readable)),
    readFileToBuffer: (name) => Promise.resolve(read(name)),
    readFileToStream: (name) => Promise.resolve(Readable.from(read(name))),
    deleteFile: (name) => Promise.resolve(void files.delete(name)),
    fileExists: (name) => Promise.resolve(files.has(name)),
    toAbsoluteUrl: (request: Request, name) => name.startsWith("http") ? name : `${request.protocol}://${request.host}/assets/${name}`,
  },
};

export function serveAssets(request: Request, response: Response): void {
  response.type("png").send(read(request.path.slice(1)));
}
