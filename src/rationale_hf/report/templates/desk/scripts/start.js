// A tab belongs to one reviewer. The name that the app was started with goes to the first tab alone.
function rename(name) {
  session.reviewer = one("#reviewer").value = name;
  sessionStorage.setItem("reviewer", name);
}

queue(async () => {
  const reply = await ask({ action: "open" });
  const loggedIn = await fetch("gradio_api/user").then((response) => response.json());
  root.innerHTML = reply.shell;
  one("#stay").checked = sessionStorage.getItem("stay") === "true";
  session.results = reply.results;
  rename(sessionStorage.getItem("reviewer") ?? loggedIn ?? (reply.first ? reply.reviewer : null) ?? "");
  await resume(history.state?.review);
  if (!session.reviewer) one("#reviewer").focus();
});
