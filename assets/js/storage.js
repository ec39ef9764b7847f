// Each tab's copy of its work. It lies in IndexedDB, which has room for a large upload.

const COPIES = 20;
const done = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

/** The fields that this tab kept, or else the latest of any tab, and a function to keep more. */
export async function openStorage() {
  const opening = indexedDB.open("mpt-explorer");
  opening.onupgradeneeded = () => opening.result.createObjectStore("work").createIndex("time", "time");
  const database = await done(opening);
  const store = (mode) => database.transaction("work", mode).objectStore("work");
  const tabs = await done(store().index("time").getAllKeys());

  // A duplicated tab inherits sessionStorage, but finds the copy in use and so starts its own.
  const former = sessionStorage.mptTab;
  const tab = former && !sessionStorage.mptInUse ? former : `${Date.now()} ${Math.random()}`;
  Object.assign(sessionStorage, { mptTab: tab, mptInUse: "yes" });
  addEventListener("pagehide", () => (sessionStorage.mptInUse = ""));
  const source = tabs.includes(former) ? former : tabs.at(-1);
  const fields = (source && (await done(store().get(source)))?.fields) || {};
  for (const old of tabs.slice(0, -COPIES)) if (old !== tab) store("readwrite").delete(old);

  async function keep(changes) {
    const work = store("readwrite");
    work.put({ time: Date.now(), fields: Object.assign(fields, changes) }, tab);
    await done(work.transaction);
  }
  return { fields, keep };
}
