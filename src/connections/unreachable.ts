import { CadreError } from "../protocol/errors.ts";

/** Puts a network error in words. Only its code is kept, since its message may repeat what was sent. */
export function unreachable(host: string, error: unknown): CadreError {
  const { code, name } = error as NodeJS.ErrnoException;
  const cause = typeof code === "string" ? code : name;
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(cause)) {
    return new CadreError(
      "invalid",
      `The certificate of ${host} is not trusted (${cause}). If it is your own, name its authority in NODE_EXTRA_CA_CERTS.`,
    );
  }
  return new CadreError(
    "provider_failed",
    `${host} could not be reached (${cause}). Check the address and the network.`,
  );
}
