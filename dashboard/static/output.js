// Adds to a run's output as it is written. The server sends whole lines, and apart from them the unfinished last one.

const MOST_KEPT = 2_000_000; // characters
const box = document.getElementById("output");
const [lines, unfinished] = box.children;
let position = box.dataset.position;

const isAtEnd = () => box.scrollHeight - box.scrollTop - box.clientHeight < 24;

function show(update) {
  const follow = isAtEnd();
  if (update.lines) lines.append(update.lines);
  if (unfinished.textContent !== update.unfinished) unfinished.textContent = update.unfinished;
  let excess = lines.textContent.length - MOST_KEPT;
  while (excess > 0 && lines.childNodes.length > 1) {
    excess -= lines.firstChild.length;
    lines.firstChild.remove();
    document.getElementById("output-cut").hidden = false;
  }
  box.hidden = !lines.hasChildNodes() && !update.unfinished;
  if (follow) box.scrollTop = box.scrollHeight;
}

async function poll() {
  let wait = document.hidden ? 5000 : 500;
  try {
    const options = { headers: { "X-Requested-With": "fetch" }, cache: "no-store", signal: AbortSignal.timeout(10_000) };
    const response = await fetch(`${box.dataset.follow}?after=${position}`, options);
    const update = await response.json();
    show(update);
    position = update.position;
    if (update.ended) return;
    if (update.more) wait = 0;
  } catch {
    wait = 3000; // the page's own refresh fails too, and says why
  }
  setTimeout(poll, wait);
}

box.scrollTop = box.scrollHeight;
if (box.dataset.follow) poll();
