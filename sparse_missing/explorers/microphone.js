// A button that records until it is pressed again, and sends the file to Python.

const LONGEST_SECONDS = 600; // about 10 MB, the most that Jupyter takes in one message by default
// The recogniser makes its own mask, and the browser's filters would cut into quiet words.
const UNFILTERED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

function render({ model, el }) {
  const button = document.createElement("button");
  button.className = "jupyter-widgets jupyter-button widget-button";
  button.style.width = "110px";
  const problem = document.createElement("span");
  problem.className = "sm-error";
  el.append(button, problem);
  let recorder = null;

  function show(isRecording) {
    button.textContent = isRecording ? "■ Finish" : "● Record";
    button.classList.toggle("mod-danger", isRecording);
  }

  async function start() {
    if (!navigator.mediaDevices) {
      throw new Error("the page must be on localhost or https");
    }
    const stream = await navigator.mediaDevices.getUserMedia({ audio: UNFILTERED });
    const parts = [];
    const timer = setTimeout(stop, 1000 * LONGEST_SECONDS);
    recorder = new MediaRecorder(stream, { audioBitsPerSecond: 96000 });
    recorder.onstart = () => show(true);
    recorder.ondataavailable = (event) => parts.push(event.data);
    recorder.onstop = async () => {
      clearTimeout(timer);
      stream.getTracks().forEach((track) => track.stop());
      recorder = null;
      show(false);
      model.send({}, undefined, [await new Blob(parts).arrayBuffer()]);
    };
    recorder.start();
  }

  function stop() {
    recorder?.stop();
  }

  button.onclick = async () => {
    if (recorder) return stop();
    problem.textContent = "";
    button.disabled = true; // while the browser asks for permission
    try {
      await start();
    } catch (error) {
      problem.textContent = `No microphone: ${error.message}.`;
    }
    button.disabled = false;
  };
  show(false);
  return stop;
}

export default { render };
