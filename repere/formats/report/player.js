// The video player: seeking from timelines and evidence, the playhead, the current speakers and the face overlay.
const { durationSeconds, labels, turns, faceTracks } = JSON.parse(document.getElementById("player-data").textContent);
const video = document.querySelector("video");
const player = document.getElementById("player");
const faceOverlay = document.getElementById("face-overlay");
const currentSpeakers = document.querySelector("#current-speakers span");
const playbackError = document.getElementById("playback-error");

function getPersonRow(personIndex) {
  return document.getElementById(`person-${personIndex}`);
}

function isEdited(personIndex) {
  return getPersonRow(personIndex).classList.contains("edited");
}

// Return the labelled box of a face track at its last sample before `timeSeconds`.
function createFaceBox([personIndex, , , isDoubtful, samples], timeSeconds) {
  const [, left, top, right, bottom] = samples.findLast(([sampleSeconds]) => sampleSeconds <= timeSeconds) ?? samples[0];
  const box = document.createElement("div");
  box.style.inset = [top, 1 - right, 1 - bottom, left].map((fraction) => `${100 * fraction}%`).join(" ");
  box.style.setProperty("--hue", getPersonRow(personIndex).style.getPropertyValue("--hue"));
  box.classList.toggle("doubtful", isDoubtful && !isEdited(personIndex));
  box.classList.toggle("background", !isEdited(personIndex) && getPersonRow(personIndex).parentElement.matches(".collapsed-people"));
  box.appendChild(document.createElement("span")).textContent = labels[personIndex];
  return box;
}

function createSpeakerLabel([personIndex, isDoubtful]) {
  const label = document.createElement("bdi");
  label.style.setProperty("--hue", getPersonRow(personIndex).style.getPropertyValue("--hue"));
  label.classList.toggle("doubtful", isDoubtful && !isEdited(personIndex));
  label.textContent = labels[personIndex];
  return label;
}

// Move the playhead to `timeSeconds`, and show everyone who speaks and the faces that are visible then.
function renderOverlays(timeSeconds) {
  document.body.style.setProperty("--playhead-position", `${(100 * timeSeconds) / durationSeconds}%`);
  if (video.videoWidth) player.style.setProperty("--aspect-ratio", video.videoWidth / video.videoHeight);
  const isCurrent = ([, start, end]) => start <= timeSeconds && timeSeconds < end;
  const doubtBySpeaker = new Map(turns.filter(isCurrent).map(([personIndex, , , isDoubtful]) => [personIndex, isDoubtful]));
  currentSpeakers.replaceChildren(...[...doubtBySpeaker].map(createSpeakerLabel));
  const visibleTracks = faceTracks.filter(isCurrent);
  faceOverlay.replaceChildren(...visibleTracks.map((track) => createFaceBox(track, timeSeconds)));
}

// Return the time in seconds that a click selects, or null if its target does not seek.
function getSeekTime(event) {
  const timeline = event.target.closest(".timeline");
  // A keyboard activation has `detail` 0 and no coordinates, so it seeks to the start of its bar.
  if (timeline && event.detail > 0) {
    const { left, width } = timeline.getBoundingClientRect();
    return (durationSeconds * (event.clientX - left)) / width;
  }
  const seekButton = event.target.closest("[data-seek-seconds]");
  return seekButton ? Number(seekButton.dataset.seekSeconds) : null;
}

// A browser that lacks only the video codec plays the audio, and raises no error.
function updatePlaybackError() {
  const isVideoMissing = video.readyState > 0 && !video.videoWidth && !player.classList.contains("audio-only");
  playbackError.hidden = !(video.error || isVideoMissing);
}

document.querySelector("main").addEventListener("click", (event) => {
  const timeSeconds = getSeekTime(event);
  if (timeSeconds === null) return;
  video.currentTime = timeSeconds;
  renderOverlays(timeSeconds);
});

for (const eventType of ["timeupdate", "seeked", "loadeddata"]) {
  video.addEventListener(eventType, () => renderOverlays(video.currentTime));
}
for (const eventType of ["error", "loadedmetadata"]) video.addEventListener(eventType, updatePlaybackError);
updatePlaybackError();

playbackError.querySelector("input").addEventListener("change", (event) => {
  video.src = URL.createObjectURL(event.target.files[0]);
  playbackError.hidden = true;
});
