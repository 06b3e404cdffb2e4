// The correction dialog, and the download of the corrections file. Uses the globals of player.js.
const reviewData = JSON.parse(document.getElementById("review-data").textContent);
const dialog = document.querySelector("dialog");
const form = dialog.querySelector("form");
const actionInput = form.elements.namedItem("action");
const nameInput = form.elements.namedItem("name");
const mergeTargetInput = form.elements.namedItem("merge-target");
const originalLabels = [...labels];
// The review state of each person, by index. Merged people share one object.
const reviewStates = reviewData.people.map(({ name }) => ({ name, isHidden: false, isEdited: false }));
let selectedIndex;
let hasUnsavedChanges = false;

function openDialog(personIndex) {
  selectedIndex = personIndex;
  dialog.querySelector("h3").textContent = labels[personIndex];
  actionInput.value = reviewStates[personIndex].isHidden ? "never" : "name";
  nameInput.value = reviewStates[personIndex].name ?? "";
  nameInput.setCustomValidity("");
  const options = labels.map((label, index) => new Option(label, index));
  mergeTargetInput.replaceChildren(...options.filter((_, index) => index !== personIndex));
  dialog.showModal();
  nameInput.select();
}

// Return whether `text` has a letter or a digit, and is not an anonymous label.
function isValidName(text) {
  return /[\p{L}\p{N}]/u.test(text) && !/^\s*(inconnu|unknown|speaker#|head#)/i.test(text);
}

// Give `targetState` to everyone who has `sourceState`. An unnamed target that is not hidden takes the source's name.
function mergeStates(sourceState, targetState) {
  targetState.name = targetState.isHidden ? null : targetState.name ?? sourceState.name;
  targetState.isEdited = true;
  reviewStates.forEach((state, index) => {
    if (state === sourceState) reviewStates[index] = targetState;
  });
}

function renderEditedRows() {
  reviewStates.forEach((state, index) => {
    if (!state.isEdited) return;
    const firstIndex = reviewStates.indexOf(state);
    const anonymousLabel = reviewData.people[firstIndex].name ? "no name" : originalLabels[firstIndex];
    labels[index] = state.name ?? (state.isHidden ? "never to be identified" : anonymousLabel);
    const row = getPersonRow(index);
    row.querySelector("h2").textContent = labels[index];
    row.classList.add("edited");
  });
}

// Return the content of the corrections file, whose keys are a stored format.
function buildCorrectionsFile() {
  const editedStates = [...new Set(reviewStates)].filter((state) => state.isEdited);
  const newCorrections = editedStates.map((state) => {
    const people = reviewData.people.filter((_, index) => reviewStates[index] === state);
    const [speaker, head] = ["speaker", "head"].map((modality) => people.flatMap((person) => person[modality]));
    return { name: state.name, never: state.isHidden, speaker, head };
  });
  return {
    format: "repere-corrections",
    version: 1,
    uri: reviewData.uri,
    video: reviewData.videoDigest,
    corrections: [...reviewData.previousCorrections, ...newCorrections],
  };
}

document.querySelector("main").addEventListener("click", ({ target }) => {
  if (target.matches(".edit-button")) openDialog(Number(target.dataset.personIndex));
});

nameInput.addEventListener("input", () => {
  actionInput.value = "name";
  const isAccepted = isValidName(nameInput.value) || !nameInput.value.trim();
  nameInput.setCustomValidity(isAccepted ? "" : "This would not be read as a name.");
});
mergeTargetInput.addEventListener("input", () => { actionInput.value = "merge"; });

form.addEventListener("submit", ({ submitter }) => {
  const action = actionInput.value;
  if (submitter.value !== "apply" || (action === "merge" && !mergeTargetInput.value)) return;
  const state = reviewStates[selectedIndex];
  if (action === "merge") {
    mergeStates(state, reviewStates[mergeTargetInput.value]);
  } else {
    const isHidden = action === "never";
    Object.assign(state, { name: (!isHidden && nameInput.value.trim()) || null, isHidden, isEdited: true });
  }
  renderEditedRows();
  document.getElementById("save-prompt").hidden = false;
  hasUnsavedChanges = true;
  renderOverlays(video.currentTime);
});

document.getElementById("save-button").addEventListener("click", () => {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(buildCorrectionsFile())], { type: "application/json" }));
  link.download = `${reviewData.uri}.corrections.json`;
  link.click();
  hasUnsavedChanges = false;
});

addEventListener("beforeunload", (event) => { if (hasUnsavedChanges) event.preventDefault(); });
