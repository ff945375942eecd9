// Run by browser.py inside a report. Lists what a reader would see as broken.
const faults = [];
document.querySelectorAll("details").forEach((details) => (details.open = true));

const page = document.documentElement;
if (page.scrollWidth > page.clientWidth) faults.push("the page scrolls sideways");
if (document.querySelector("main img, main script, main b")) faults.push("a name became markup");
if (/\bNaN\b|\binf\b/.test(document.querySelector("main").innerHTML)) faults.push("a figure is NaN");
if (page.clientWidth > 1100) {
  for (const box of document.querySelectorAll(".scroll")) {
    if (box.scrollWidth > box.clientWidth) faults.push(`too wide a table: ${box.innerText.slice(0, 60)}`);
  }
}

const charts = document.querySelectorAll("svg");
for (const chart of charts) {
  const name = chart.getAttribute("aria-label").slice(0, 60);
  const frame = chart.getBoundingClientRect();
  if (frame.width < 0.75 * chart.viewBox.baseVal.width) faults.push(`${name}: too small to read`);
  const upright = [];
  for (const text of chart.querySelectorAll("text")) {
    const box = text.getBoundingClientRect();
    const words = text.textContent.trim().slice(0, 30);
    const sides = [box.left - frame.left, frame.right - box.right, box.top - frame.top, frame.bottom - box.bottom];
    if (Math.min(...sides) < -1) faults.push(`${name}: "${words}" is cut off`);
    // The box around slanted text says little about where its letters are.
    if (text.getAttribute("transform")?.includes("(-45")) continue;
    const overlaps = (other) =>
      Math.min(box.right, other.right) - Math.max(box.left, other.left) > 1 &&
      Math.min(box.bottom, other.bottom) - Math.max(box.top, other.top) > 3;
    if (upright.some(overlaps)) faults.push(`${name}: "${words}" overlaps other text`);
    upright.push(box);
  }
}

document.body.textContent = JSON.stringify({ charts: charts.length, faults });
