// The Drop tab's buttons, and the two checks of the settings page that only a browser can make.
(() => {
  const reopenKey = "flashgate-reopen-tab";

  async function knowsBuyer({url, buyer}) {
    const reply = await fetch(url, {headers: {Accept: "application/json"}});
    return {passed: reply.ok && (await reply.json()).buyer_id === buyer};
  }

  // The cache fetches a page when it is asked for the second time, and has it from the third.
  async function comesFromCache({url}) {
    let status = "";
    for (let tries = 0; tries < 4 && !status.includes("flashgate; hit"); tries++) {
      const reply = await fetch(url, {credentials: "omit", cache: "no-store", redirect: "manual", headers: {Accept: "text/html"}});
      await reply.text();
      status = reply.headers.get("Cache-Status") ?? "";
    }
    const passed = status.includes("flashgate; hit");
    return {passed, detail: passed || status === "" ? "" : ` (Cache-Status: ${status})`};
  }

  for (const item of document.querySelectorAll("#flashgate-checks [data-url]")) {
    const check = item.dataset.check === "buyer" ? knowsBuyer : comesFromCache;
    check(item.dataset).catch(() => ({passed: false})).then(({passed, detail = ""}) => {
      item.className = passed ? "passed" : "failed";
      item.textContent = item.dataset[item.className] + detail;
    });
  }

  for (const link of document.querySelectorAll("#flashgate_drop [data-confirm]")) {
    link.addEventListener("click", (event) => confirm(link.dataset.confirm) || event.preventDefault());
  }

  // WordPress's own button also stops its autosave and its warning of unsaved changes. A draft stays a draft.
  document.querySelector(".flashgate-save")?.addEventListener("click", (event) => {
    event.preventDefault();
    sessionStorage.setItem(reopenKey, "yes");
    (document.querySelector("#save-post") ?? document.querySelector("#publish")).click();
  });

  addEventListener("load", () => {
    if (sessionStorage.getItem(reopenKey) || location.hash === "#flashgate_drop") {
      sessionStorage.removeItem(reopenKey);
      document.querySelector(".flashgate_tab a")?.click();
      if (!document.querySelector("#woocommerce_errors")) {
        document.querySelector("#woocommerce-product-data")?.scrollIntoView({block: "center"});
      }
    }
  });
})();
