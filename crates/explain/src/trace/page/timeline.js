// The initializations of each thread as nested bars. Times are in microseconds, and lengths in pixels.
const ROW = 15;
const LABEL_WIDTH = 136;
const LETTER_WIDTH = 7;

// Gives each thread a lane, and each initialization a row in it.
function layOutLanes() {
  const MAX_DEPTH = 24;
  const MAX_HEIGHT = 8000;
  const started = account.classes.filter(life => life.initialized).sort((a, b) => a.initialized.time - b.initialized.time);
  const depths = new Map();
  const layout = { tops: new Map(), lanes: [], height: 0, start: started.find(life => !life.system)?.initialized.time ?? 0 };
  for (const [thread, own] of grouped(started.filter(life => endOf(life) >= layout.start), life => life.initialized.thread)) {
    if (layout.height > MAX_HEIGHT) break;
    let deepest = 0;
    for (const life of own) {
      const depth = Math.min((depths.get(account.classes[life.initialized.within]) ?? -1) + 1, MAX_DEPTH);
      depths.set(life, depth);
      deepest = Math.max(deepest, depth);
      layout.tops.set(life, layout.height + 3 + depth * ROW);
    }
    layout.lanes.push({ name: account.threads[thread], top: layout.height });
    layout.height += (deepest + 1) * ROW + 6;
  }
  return layout;
}

// At most `room` round times from `from` to `to`, each with a label that tells it from its neighbours.
function ticks(from, to, room) {
  const least = Math.max((to - from) / Math.max(room, 1), 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map(factor => factor * power).find(it => it >= least);
  const decimals = Math.max(0, 3 - Math.floor(Math.log10(step)));
  const all = [];
  for (let time = Math.ceil(from / step) * step; time <= to; time += step) all.push([time, `${(time / 1000).toFixed(decimals)} ms`]);
  return all;
}

function setUpTimeline() {
  const TICK_WIDTH = 90;
  const MIN_SPAN = 10;
  const MIN_DRAG = 4;
  const canvas = byId("timeline");
  const pen = canvas.getContext("2d");
  const { tops, lanes, height, start } = layOutLanes();
  const whole = { from: start, to: account.duration };
  const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
  const scale = () => (canvas.clientWidth - LABEL_WIDTH) / Math.max(view.to - view.from, 1);
  const xOf = time => LABEL_WIDTH + (time - view.from) * scale();
  const timeAt = x => view.from + (x - LABEL_WIDTH) / scale();
  const pointerX = event => clamp(event.clientX - canvas.getBoundingClientRect().left, LABEL_WIDTH, canvas.clientWidth);
  const hasFailed = life => life.initialized.failed && isBlamed(life);
  let view = whole;
  let visible = new Map();
  let picked = null;
  let dragStart = null;

  function place(node, { left, top, width, height }) {
    Object.assign(node.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` });
    node.hidden = false;
  }

  function visibleBars() {
    const bars = new Map();
    const factor = scale();
    for (const [life, top] of tops) {
      const from = Math.max(life.initialized.time, view.from);
      const to = Math.min(endOf(life), view.to);
      if (from <= to) bars.set(life, { left: LABEL_WIDTH + (from - view.from) * factor, top, width: Math.max((to - from) * factor, 1.5), height: ROW - 2 });
    }
    return bars;
  }

  function drawAxis() {
    const room = (canvas.clientWidth - LABEL_WIDTH) / TICK_WIDTH;
    const fitting = ticks(view.from, view.to, room).filter(([time]) => xOf(time) < canvas.clientWidth - TICK_WIDTH * 0.7);
    byId("axis").replaceChildren(...fitting.map(([time, text]) => {
      const label = element("span", "", text);
      label.style.left = `${xOf(time)}px`;
      return label;
    }));
  }

  // Draws as much of the end of `text` as fits.
  function drawLabel(text, x, y, width) {
    const room = Math.floor(width / LETTER_WIDTH);
    if (room > 3) pen.fillText(text.length > room ? `…${text.slice(1 - room)}` : text, x, y, width);
  }

  function drawBars() {
    const style = getComputedStyle(canvas);
    // By row, how far it is painted. Most bars are narrower than a pixel, and one of them is enough there.
    const painted = new Map();
    for (const [life, { left, top, width, height }] of visible) {
      if (left + width < painted.get(top) + 1 && !hasFailed(life)) continue;
      painted.set(top, left + width);
      pen.fillStyle = style.getPropertyValue(hasFailed(life) ? "--failed-bar" : life.system ? "--system-bar" : "--own-bar");
      pen.fillRect(left, top, width, height);
      pen.fillStyle = "#fff";
      drawLabel(life.name, left + 3, top + 11, width - 6);
    }
  }

  function markPicked() {
    byId("picked").hidden = true;
    if (visible.has(picked)) place(byId("picked"), visible.get(picked));
  }

  function draw() {
    canvas.style.height = `${height}px`;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    for (const lane of lanes) {
      pen.fillStyle = getComputedStyle(byId("hover")).color;
      drawLabel(lane.name, 0, lane.top + 16, LABEL_WIDTH - 8);
      pen.fillStyle = "#8884";
      pen.fillRect(0, lane.top, canvas.clientWidth, 1);
    }
    visible = visibleBars();
    drawAxis();
    drawBars();
    markPicked();
    byId("reset").hidden = view === whole;
  }

  function lifeAt(event) {
    const box = canvas.getBoundingClientRect();
    const x = event.clientX - box.left;
    const y = event.clientY - box.top;
    return [...visible].find(([, bar]) => y >= bar.top && y < bar.top + ROW && x >= bar.left - 1 && x <= bar.left + bar.width + 1)?.[0];
  }

  function dragged(event) {
    const end = pointerX(event);
    return { left: Math.min(dragStart, end), top: 0, width: Math.abs(end - dragStart), height };
  }

  function show(range) {
    view = range;
    draw();
  }

  canvas.onmousemove = event => {
    const life = lifeAt(event);
    byId("hover").textContent = life ? `${life.name}: ${ms(lengthOf(life))} ms, ${life.initialized.trigger}` : "\u00a0";
  };
  canvas.onmousedown = event => {
    if (event.button !== 0) return;
    dragStart = pointerX(event);
    event.preventDefault();
  };
  // The window gets these events even when the pointer has left the canvas.
  addEventListener("mousemove", event => {
    if (dragStart !== null) place(byId("band"), dragged(event));
  });
  addEventListener("mouseup", event => {
    if (dragStart === null) return;
    const { left, width } = dragged(event);
    const life = lifeAt(event);
    dragStart = null;
    byId("band").hidden = true;
    if (width > MIN_DRAG) show({ from: timeAt(left), to: Math.max(timeAt(left + width), timeAt(left) + MIN_SPAN) });
    else if (life) reveal(life);
  });
  canvas.ondblclick = byId("reset").onclick = () => show(whole);
  addEventListener("resize", draw);
  onPick.push(life => {
    picked = life;
    markPicked();
    const box = byId("lanes");
    if (visible.has(life)) box.scrollTop = clamp(box.scrollTop, tops.get(life) + 2 * ROW - box.clientHeight, tops.get(life) - ROW);
  });
  byId("failed-key").hidden = ![...tops.keys()].some(hasFailed);
  draw();
}
