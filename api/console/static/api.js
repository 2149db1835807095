// Talking to the service.

/** Throws an Error whose message is fit to show. */
export async function request(address, options = {}) {
  const headers = { "x-csrf-token": document.body.dataset.csrf, ...options.headers };
  const response = await fetch(address, { ...options, headers }).catch(() => {
    throw new Error("Harmonic cannot be reached. Check that it is running, then try again.");
  });
  if (response.status === 401) {
    const signedOut = "You are signed out. Sign in again in another tab, or reload this one.";
    throw Object.assign(new Error(signedOut), { signedOut: true });
  }
  return response;
}

/** Why a request was refused, in the service's words. */
export async function refusalOf(response) {
  const json = response.headers.get("content-type")?.includes("json");
  return new Error(json ? (await response.json()).errors[0].message : `Harmonic answered: ${await response.text()}`);
}

/** Returns the answer's `data`. */
export async function graphql(query, variables = {}) {
  const body = JSON.stringify({ query, variables });
  const response = await request("/graphql", { method: "POST", headers: { "content-type": "application/json" }, body });
  if (!response.ok) throw await refusalOf(response);
  const { data, errors } = await response.json();
  if (errors) throw new Error(errors[0].message);
  return data;
}
