"use strict";

const payloadType = "application/vnd.in-toto+json";

const fromBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
const toBase64 = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
const toHex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
const toText = (bytes) => new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);

function insist(condition) {
  if (!condition) {
    throw new Error("malformed");
  }
}

// WebCrypto takes an ECDSA signature as two 32-byte numbers. DSSE holds it in DER, which has one encoding for each value.
function fromDER(der) {
  insist(der[0] === 0x30 && der[1] === der.length - 2);
  const raw = new Uint8Array(64);
  let at = 2;
  for (const end of [32, 64]) {
    const number = der.slice(at + 2, at + 2 + der[at + 1]);
    const digits = number[0] === 0 ? number.slice(1) : number;
    insist(der[at] === 0x02 && number.length === der[at + 1] && digits.length <= 32 && number[0] < 0x80 && (number[0] !== 0 || number[1] >= 0x80));
    raw.set(digits, end - digits.length);
    at += 2 + number.length;
  }
  insist(at === der.length);
  return raw;
}

function isOurs(statement) {
  return statement.predicateType.startsWith("https://github.com/fleetproof/fleetproof/")
    || [statement.predicate?.configuration].flat().some((entry) => entry?.name === "fleetproof/run/v1");
}

// fleetproof writes an envelope and a key in exactly one way, and the key id is the digest of the key's file.
async function isAsWritten(envelopeText, pem, { payload, signature, spki }) {
  const keyid = `sha256:${toHex(new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(pem))))}`;
  const envelope = { payload: toBase64(payload), payloadType, signatures: [{ keyid, sig: toBase64(signature) }] };
  return envelopeText === `${JSON.stringify(envelope, null, 2)}\n`
    && pem === `-----BEGIN PUBLIC KEY-----\n${toBase64(spki).replace(/.{1,64}/g, "$&\n")}-----END PUBLIC KEY-----\n`;
}

async function signatureHolds(envelopeText, pem) {
  const envelope = JSON.parse(envelopeText);
  const hasOnly = (object, ...names) => Object.keys(object).every((name) => names.includes(name));
  insist(envelope.payloadType === payloadType && envelope.signatures.length === 1);
  insist(hasOnly(envelope, "payload", "payloadType", "signatures") && hasOnly(envelope.signatures[0], "keyid", "sig"));
  const payload = fromBase64(envelope.payload);
  const signature = fromBase64(envelope.signatures[0].sig);
  const spki = fromBase64(pem.match(/-----BEGIN PUBLIC KEY-----([^-]*)-----END PUBLIC KEY-----/)[1]);
  if (isOurs(JSON.parse(toText(payload))) && !await isAsWritten(envelopeText, pem, { payload, signature, spki })) {
    return false;
  }
  const signed = await new Blob([`DSSEv1 ${payloadType.length} ${payloadType} ${payload.length} `, payload]).arrayBuffer();
  const isEd25519 = spki.length === 44;
  const algorithm = isEd25519 ? { name: "Ed25519" } : { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("spki", spki, algorithm, false, ["verify"]);
  return crypto.subtle.verify(algorithm, key, isEd25519 ? signature : fromDER(signature), signed);
}

async function check(item) {
  if (!crypto.subtle) {
    return ["unknown", "not checked: browsers offer this only over HTTPS"];
  }
  try {
    const [envelope, key] = [item.dataset.envelope, item.dataset.key].map((file) => toText(fromBase64(file)));
    return await signatureHolds(envelope, key) ? ["good", "valid"] : ["bad", "not valid"];
  } catch (error) {
    return error.name === "NotSupportedError" ? ["unknown", "not checked: this browser lacks the algorithm"] : ["bad", "not valid"];
  }
}

const button = document.getElementById("verify");
button.disabled = false;
button.addEventListener("click", async () => {
  for (const item of document.querySelectorAll("[data-envelope]")) {
    const [tone, words] = await check(item);
    Object.assign(item.querySelector("output"), { className: `tone ${tone}`, textContent: words });
  }
});
