// Copy link: the address as it works for someone else.
window.sparsephase ??= {};

sparsephase.share = async () => {
  const byId = (id) => document.getElementById(id);
  const response = await fetch("sharing", { method: "POST" }).catch(() => null);
  if (!response?.ok) return sparsephase.display.fail("The server does not answer, so no link was copied.");
  const { token, machine } = await response.json();
  sparsephase.address.flush();
  const link = new URL(location.href);
  const about = [];
  link.searchParams.delete("projector");
  if (token) {
    link.searchParams.set("token", token);
    about.push("The link carries this server's token: whoever has it can use the whole server.");
  }
  if (/^(localhost|127\.[\d.]+|\[::1\])$/.test(link.hostname)) {
    if (machine) link.hostname = machine;
    about.push(
      machine
        ? `It names the server ${machine}. If others know it by another name, open it by that one and copy again.`
        : "It works on this computer only. To let others in, start the server with --host 0.0.0.0.",
    );
  }
  if (sparsephase.address.query().upload) about.push("Your uploaded table is not part of it.");
  byId("shared-link").value = link;
  byId("shared-about").textContent = about.join(" ");
  byId("sharing").showModal();
  byId("shared-link").select();
  // navigator.clipboard does not exist on plain HTTP, which a classroom's server often is.
  byId("shared-title").textContent = document.execCommand("copy") ? "Link copied" : "Copy this link";
};
