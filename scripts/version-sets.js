/**
 * The environments of `npm run test:versions`, at the two ends of src/environment/supported-versions.ts.
 * `without` holds the tests whose own code needs what a set does not have.
 */
export const VERSION_SETS = {
  oldest: {
    // conda-forge has this torch without several GB of CUDA libraries.
    conda: ["python=3.9", "pytorch=2.0.0=cpu*", "torchvision=0.15.2=cpu*", "numpy=1.23.5"],
    pip: [
      "jax==0.4.23",
      "jaxlib==0.4.23",
      "flax==0.7.5",
      "optax==0.1.7",
      "keras==2.12.0",
      "tensorflow-cpu==2.12.0",
      "transformers==4.30.0",
      "pytorch-lightning==2.0.9",
      "numpy==1.23.5",
      "scipy==1.11.4",
      "hydra-core==1.3.8",
      "einops==0.8.2",
      "pytest==8.4.2",
    ],
    without: {
      "a CUDA build of torch": [
        "test/runner/test_machines.py::test_a_gpu_that_does_not_start",
        "test/runner/test_machines.py::test_the_trial_step_runs_on_a_fake_gpu",
        "test/runner/test_machines.py::test_workers_are_spawned_once_cuda_was_started",
        "test/runner/test_machines.py::test_torch_neither_starts_cuda",
        "test/runner/test_machines.py::test_a_triton_kernel",
      ],
      "a gradient scaler for the CPU": ["test/runner/test_periods.py::test_a_slip_in_the_loop[scaler.scale(loss)"],
      "the match statement": ["test/runner/test_exploring.py::test_the_cases_of_a_match"],
      "torch.cond": ["test/versions/control-flow.test.ts"],
      "Keras 3": [
        "test/runner/test_messages.py::test_reads_the_fact[symbolic]",
        "test/frameworks/test_adapters.py::test_fit_takes_its_step_on_the_backend",
        "test/runner/test_call_laws.py::test_only_a_slip_fails_the_witness_of_a_law[keras",
        "test/runner/test_call_laws.py::test_a_result_that_is_no_longer_finite_gets_a_witness[keras",
      ],
      "Flax NNX": [
        "test/runner/test_patches.py::test_undoing_a_job_s_patches_restores_its_libraries[jax",
        "test/runner/test_call_laws.py::test_only_a_slip_fails_the_witness_of_a_law[jax, NNX",
      ],
    },
  },
  newest: {
    conda: ["python=3.14"],
    pip: [
      "torch==2.16.0",
      "torchvision==0.29.2",
      // Flax's NNX does not import with 0.12.2.
      "jax==0.12.1",
      "jaxlib==0.12.1",
      "flax==0.12.12",
      "optax==0.2.9",
      "keras==3.16.0",
      "tensorflow-cpu==2.22.1",
      "transformers==5.27.1",
      "lightning==2.6.6",
      // TensorFlow does not import with 2.6.
      "numpy==2.5.5",
      "hydra-core==1.3.8",
      "einops==0.8.2",
      "pytest==9.2.0",
    ],
    without: {},
  },
};
