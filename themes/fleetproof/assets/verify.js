"use strict";

const fromBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

// WebCrypto takes an ECDSA signature as two 32-byte numbers, and DSSE holds it in DER.
function fromDER(der) {
  const raw = new Uint8Array(64);
  let at = 2;
  for (const end of [32, 64]) {
    const number = der.slice(at + 2, at + 2 + der[at + 1]);
    const digits = number.slice(-32);
    raw.set(digits, end - digits.length);
    at += 2 + number.length;
  }
  return raw;
}

async function signatureHolds(envelopeText, pem) {
  const envelope = JSON.parse(envelopeText);
  const payload = fromBase64(envelope.payload);
  const header = `DSSEv1 ${envelope.payloadType.length} ${envelope.payloadType} ${payload.length} `;
  const signed = await new Blob([header, payload]).arrayBuffer();
  const spki = fromBase64(pem.replace(/-----[^-]+-----|\s/g, ""));
  const signature = fromBase64(envelope.signatures[0].sig);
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
    return await signatureHolds(item.dataset.envelope, item.dataset.key) ? ["good", "valid"] : ["bad", "not valid"];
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
